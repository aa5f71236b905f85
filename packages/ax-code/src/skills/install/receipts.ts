// What was last installed in this checkout. When a pull changes the lock, it tells an older version from an edit.
import { join } from 'node:path';
import { isFile } from '../../base/files.ts';
import { readStore, writeStore } from '../../base/store.ts';
import { projectKey, type Workspace } from '../../base/workspace.ts';

const RECEIPTS_VERSION = 1;

/** The `textHash` of each skill, by its folder. */
export type Receipts = Map<string, string>;

function fileOf(workspace: Workspace): string {
  return join(workspace.dirs.state, 'installed-skills', `${projectKey(workspace)}.json`);
}

export function readReceipts(workspace: Workspace): Receipts {
  const file = fileOf(workspace);
  // A container's user may have no home to enter.
  const stored = isFile(file) ? readStore<{ skills?: Record<string, string> }>(file, RECEIPTS_VERSION) : undefined;
  return new Map(Object.entries(stored?.skills ?? {}));
}

export function writeReceipts(workspace: Workspace, receipts: Receipts): void {
  writeStore(fileOf(workspace), RECEIPTS_VERSION, { skills: Object.fromEntries(receipts) });
}
