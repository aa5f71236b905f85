import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { AxError } from '../base/errors.ts';
import { followLinks, isInside, resolvePath } from '../base/paths.ts';
import { git, nulEntries, runGit, runProcess } from '../base/process.ts';
import { type Env, locateWorkspace, type Workspace } from '../base/workspace.ts';
import type { Scenario } from './scenario.ts';

/** A throw-away home and a throw-away git repository that holds a copy of the fixture. */
export interface Stage {
  workspace: Workspace;
  /** Resolves a scenario's name for a file: from the project, or from the home if it starts with `~/`. */
  pathOf(name: string): string;
  /** Folders outside the copy that it links to. */
  borrowed: string[];
  remove(): void;
}

const SETUP_TIMEOUT_MS = 600_000;
/** What would lead the run back to the user's own files or repository. */
const USER_VARIABLES = /^(XDG_|GIT_|AX_CODE_|CLAUDE_CONFIG_DIR$|CODEX_HOME$)/;
const IDENTITY = { NAME: 'ax-code eval', EMAIL: 'eval@localhost' };

async function copyFixture(fixture: string, root: string, env: Env): Promise<void> {
  const flags = ['--others', '--ignored', '--exclude-standard', '--directory', '-z'];
  const { stdout } = await runGit(['ls-files', ...flags], { cwd: fixture, env });
  const ignored = new Set(nulEntries(stdout).map((name) => resolve(fixture, name)));
  const filter = (path: string): boolean =>
    path === fixture || !(ignored.has(path) || ['.git', 'node_modules'].includes(basename(path)));
  cpSync(fixture, root, { recursive: true, verbatimSymlinks: true, filter });
}

/** Installed packages are linked one by one, so that a tool's cache lands in the copy. */
function linkPackages(fixture: string, root: string): string[] {
  if (!existsSync(join(fixture, 'node_modules'))) return [];
  const installed = realpathSync(join(fixture, 'node_modules'));
  mkdirSync(join(root, 'node_modules'), { recursive: true });
  for (const name of readdirSync(installed).filter((entry) => !/^\.(cache|vite)/.test(entry))) {
    symlinkSync(join(installed, name), join(root, 'node_modules', name));
  }
  writeFileSync(join(root, '.git/info/exclude'), 'node_modules\n');
  return [installed];
}

export async function buildStage(scenario: Scenario, callerEnv: Env): Promise<Stage> {
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'ax-code-eval-')));
  const [home, root] = [join(base, 'home'), join(base, 'project')];
  const remove = (): void => rmSync(base, { recursive: true, force: true, maxRetries: 3 });
  const pathOf = (name: string): string => resolvePath(name, { cwd: root, home });
  const env: Env = Object.fromEntries(Object.entries(callerEnv).filter(([name]) => !USER_VARIABLES.test(name)));
  Object.assign(env, { HOME: home, AX_CODE_TRUST_PROJECT_CONFIG: scenario.trust ? '1' : '' });
  for (const [key, value] of Object.entries(IDENTITY))
    Object.assign(env, { [`GIT_AUTHOR_${key}`]: value, [`GIT_COMMITTER_${key}`]: value });
  try {
    for (const folder of [home, join(root, '.git/info')]) mkdirSync(folder, { recursive: true });
    if (scenario.fixture) await copyFixture(scenario.fixture, root, callerEnv);
    const borrowed = scenario.fixture ? linkPackages(scenario.fixture, root) : [];
    const files = { '~/.config/ax-code/ax-code.json': JSON.stringify(scenario.config), ...scenario.files };
    for (const [name, text] of Object.entries(files)) {
      if (!isInside(base, followLinks(pathOf(name))))
        throw new AxError('config', `The file ${name} would lie outside the copy.`);
      mkdirSync(dirname(pathOf(name)), { recursive: true });
      writeFileSync(pathOf(name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    }
    const options = { cwd: root, env };
    for (const args of ['init -q -b main', 'add -A', 'commit -q --allow-empty -m Fixture'])
      await git(args.split(' '), options);
    if (scenario.setup) {
      const { code, stderr } = await runProcess('sh', ['-ec', scenario.setup], {
        ...options,
        timeoutMs: SETUP_TIMEOUT_MS,
      });
      if (code !== 0) throw new AxError('failed', `setup failed: ${stderr.trim()}`);
    }
    return { workspace: locateWorkspace(root, env), pathOf, borrowed, remove };
  } catch (error) {
    remove();
    throw error;
  }
}
