import { relative } from 'node:path';
import { isInside, pathWords, resolvePath } from '../base/paths.ts';
import type { Workspace } from '../base/workspace.ts';

const SCANNED_CHARACTERS = 20_000;
const MOST_NAMED_FILES = 200;

/** Words that look like paths. The files need not exist yet. */
function filesNamedIn(prompt: string): string[] {
  return pathWords(prompt.slice(0, SCANNED_CHARACTERS))
    .filter((word) => /\w\/|\w\.[A-Za-z]\w*$|^[A-Z]\w+file$/.test(word) && !word.includes('://'))
    .slice(0, MOST_NAMED_FILES);
}

/** The project's files that a prompt names or that are given with it, relative to the root as `paths` patterns are. */
export function filesInPlay(prompt: string, workspace: Workspace, given: readonly string[] = []): string[] {
  return [...given, ...filesNamedIn(prompt)]
    .map((typed) => resolvePath(typed, workspace))
    .flatMap((path) => (isInside(workspace.root, path) ? relative(workspace.root, path) : []));
}
