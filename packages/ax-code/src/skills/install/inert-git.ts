import { type Git, gitWithoutHooks } from '../../base/process.ts';
import type { Env } from '../../base/workspace.ts';

const SETTINGS = ['maintenance.auto=false', 'gc.auto=0'];
/** Set when ax-code runs in a git hook; they would point every command at the user's repository. */
const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|SHALLOW_FILE|\w*OBJECT_DIRECTOR\w+)$/;

export interface GitContext {
  env: Env;
  signal?: AbortSignal;
}

/** Git in `cwd`, running nothing that a repository names. */
export function inertGit(cwd: string, { env: given, signal }: GitContext, settings: string[] = []): Git {
  const env = {
    ...Object.fromEntries(Object.entries(given).filter(([name]) => !REPOSITORY_VARIABLE.test(name))),
    GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh',
    GIT_TERMINAL_PROMPT: '0',
    LC_ALL: 'C',
  };
  return gitWithoutHooks({ cwd, env, signal }, [...SETTINGS, ...settings]);
}
