import { accessSync, constants, existsSync, lstatSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { AxError, messageOf } from '../../base/errors.ts';
import { nulEntries } from '../../base/process.ts';
import { foldersUpTo, type Workspace } from '../../base/workspace.ts';
import { gitIn, type Snapshot, snapshot } from './repository.ts';

interface Change {
  base: string;
  commit: string;
}

function refusal(why: string): AxError {
  return new AxError('failed', `Nothing was changed: ${why}`);
}

/** Merges in an index of its own, so that a conflict touches no file. Returns the resulting tree. */
async function mergedTree(
  workspace: Workspace,
  { base, commit }: Change,
  tree: string,
  folder: string,
): Promise<string> {
  const git = gitIn(workspace, { GIT_INDEX_FILE: join(folder, 'merge') });
  const patch = join(folder, 'patch');
  await git(['diff-tree', '-p', '--binary', '--full-index', '--no-renames', `--output=${patch}`, base, commit]);
  if (statSync(patch).size === 0) throw refusal('this result holds no patch.');
  await git(['read-tree', tree]);
  try {
    await git(['apply', '--cached', '--3way', '--whitespace=nowarn', patch]);
  } catch (error) {
    const conflicts = new Set(
      nulEntries(await git(['ls-files', '--unmerged', '-z'])).map((entry) => entry.split('\t')[1]),
    );
    const where = conflicts.size > 0 ? ` in ${[...conflicts].join(', ')}.` : `.\n${messageOf(error)}`;
    throw refusal(`the patch conflicts with what has changed since the arena ran${where}`);
  }
  return git(['write-tree']);
}

/** Git would overwrite an ignored file without a word, and stop half-way at a folder that it cannot write. */
function checkRoom(root: string, paths: string[], added: string[], deleted: string[]): void {
  const statsOf = (path: string): ReturnType<typeof lstatSync> =>
    existsSync(`${dirname(path)}/.`) ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
  const going = deleted.map((path) => join(root, path));
  for (const name of paths) {
    const path = join(root, name);
    const nearest = foldersUpTo(added.includes(name) ? path : dirname(path), root).find(statsOf) ?? root;
    if (going.some((gone) => gone === nearest || (nearest === path && gone.startsWith(`${path}/`)))) continue;
    if (nearest === path || !statsOf(nearest)?.isDirectory())
      throw refusal(`a file that git ignores is in the way of ${name}.`);
    try {
      accessSync(nearest, constants.W_OK);
    } catch {
      throw refusal(`${nearest} cannot be written.`);
    }
  }
}

async function moveTo(merged: string, { tree, git }: Snapshot): Promise<void> {
  // A dry run first, so that a refusal is never answered with a rollback over the user's newest edit.
  await git(['read-tree', '-n', '-m', '-u', tree, merged]).catch((error) => {
    throw refusal(messageOf(error));
  });
  try {
    await git(['read-tree', '-m', '-u', tree, merged]);
  } catch (error) {
    await git(['read-tree', '-m', '-i', tree, merged]);
    await git(['read-tree', '--reset', '-u', tree]);
    throw refusal(messageOf(error));
  }
}

/** Brings a result into the work tree, all of it or none, and leaves the index alone. Returns the files changed. */
export async function applyChange(workspace: Workspace, change: Change, folder: string): Promise<string[]> {
  const now = await snapshot(workspace, folder);
  const merged = await mergedTree(workspace, change, now.tree, folder);
  const namesOf = async (filter: string): Promise<string[]> =>
    nulEntries(
      await now.git([
        'diff-tree',
        '-r',
        '-z',
        '--name-only',
        '--no-renames',
        `--diff-filter=${filter}`,
        now.tree,
        merged,
      ]),
    );
  const [paths, added, deleted] = await Promise.all([namesOf('ADMT'), namesOf('A'), namesOf('D')]);
  checkRoom(workspace.root, paths, added, deleted);
  await moveTo(merged, now);
  return paths;
}
