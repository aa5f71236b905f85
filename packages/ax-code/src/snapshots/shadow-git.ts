// A git repository of our own over the user's files. It has its own index and objects, and no hooks or filters.
import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { AxError } from '../base/errors.ts';
import { makePrivateFolder } from '../base/files.ts';
import { followLinks, isInside } from '../base/paths.ts';
import { nulEntries, runProcess } from '../base/process.ts';
import { findProgram } from '../base/programs.ts';
import type { Env, Workspace } from '../base/workspace.ts';
import { lstatIfExists } from './contents.ts';

/** Each of these outranks the user's own settings. */
const CONFIG = `[core]
repositoryformatversion = 0
bare = false
fileMode = true
symlinks = true
ignoreCase = false
ignoreStat = false
trustCtime = true
checkStat = default
autocrlf = false
hooksPath = /dev/null
fsmonitor = false
splitIndex = false
sparseCheckout = false
untrackedCache = false
preloadIndex = true
protectNTFS = false
sharedRepository = 0600
compression = 1
fsync = none
[index]
version = 4
`;
const ATTRIBUTES = '* -text -eol -crlf -filter -ident -working-tree-encoding\n';
/** Outside a repository nobody has said what to ignore. */
const USUALLY_IGNORED = ['node_modules/', '.venv/', '__pycache__/', '.cache/'];
const MAX_LISTING_BYTES = 64 * 1024 * 1024;
const MAX_CALL_MS = 120_000;
/** From this many files on, one pack is much faster to write than a file for each. */
const PACK_FROM = 200;

/** The workspace is more than a snapshot can take. */
export class TooBig extends Error {}

interface CallOptions {
  cwd?: string;
  env?: Env;
  paths?: string[];
  timeoutMs?: number;
}

export class ShadowGit {
  private readonly workspace: Workspace;
  private readonly program: string;
  private readonly repository: string;
  private readonly index: string;

  constructor(workspace: Workspace, repository: string, index: string) {
    const program = findProgram('git', workspace);
    if (!program) throw new AxError('failed', 'git is not installed');
    this.workspace = workspace;
    this.program = program;
    this.repository = repository;
    this.index = index;
  }

  init(): void {
    for (const name of ['objects', 'refs', 'info']) makePrivateFolder(join(this.repository, name));
    const files = { HEAD: 'ref: refs/heads/main\n', config: CONFIG, 'info/attributes': ATTRIBUTES };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(this.repository, name), text);
  }

  /** Indexed files whose size or times differ, or that are gone. */
  async stale(): Promise<{ changed: string[]; gone: string[] }> {
    const fields = await this.call(['diff-files', '-z', '--name-status', '--no-renames', '--no-ext-diff']);
    const named = (gone: boolean): string[] =>
      fields.filter((_, position) => position % 2 === 1 && (fields[position - 1] === 'D') === gone);
    return { changed: named(false), gone: named(true) };
  }

  /** Files that are neither indexed nor ignored, also in the nested repositories that it names. */
  async unindexed(timeoutMs?: number): Promise<{ files: string[]; repositories: string[] }> {
    const { root, isGit, dirs } = this.workspace;
    const own = Object.values(dirs).map(followLinks);
    const ignored = own
      .filter((folder) => isInside(root, folder))
      .map((folder) => `/${relative(root, folder).replace(/[\\*?[ ]/g, '\\$&')}/`)
      .concat(isGit ? [] : USUALLY_IGNORED);
    const deadline = Date.now() + (timeoutMs ?? MAX_CALL_MS);
    const found = { files: [] as string[], repositories: [] as string[] };
    const list = async (prefix: string, patterns: string[]): Promise<void> => {
      const cwd = join(root, prefix);
      const local = join(cwd, '.git/info/exclude');
      const excludes = [
        ...patterns.map((pattern) => `--exclude=${pattern}`),
        ...(lstatIfExists(local)?.isFile() ? [`--exclude-from=${local}`] : []),
      ];
      // Git enters a nested repository only if the index has files in it, so a new one is listed by itself.
      const env = prefix ? { GIT_WORK_TREE: cwd, GIT_INDEX_FILE: `${this.index}.none` } : {};
      const args = ['ls-files', '-z', '--others', '--exclude-standard', ...excludes];
      for (const name of await this.call(args, { cwd, env, timeoutMs: Math.max(1, deadline - Date.now()) })) {
        const isRepository = name.endsWith('/');
        (isRepository ? found.repositories : found.files).push(prefix + name);
        if (isRepository) await list(prefix + name, isGit ? [] : USUALLY_IGNORED);
      }
    };
    await list('', ignored);
    return found;
  }

  /** Files that the user's repository tracks although a pattern ignores them. This only reads. */
  trackedButIgnored(): Promise<string[]> {
    const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];
    const env = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
    return this.call(args, { env }).catch(() => []);
  }

  async update(add: string[], drop: string[]): Promise<void> {
    if (drop.length > 0) await this.call(['update-index', '--force-remove', '-z', '--stdin'], { paths: drop });
    if (add.length === 0) return;
    const packing = add.length >= PACK_FROM ? ['-c', 'core.bigFileThreshold=0'] : [];
    await this.call([...packing, 'update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { paths: add });
  }

  /** Writes the indexed content of `paths` under `folder`. Paths that are not indexed are left out. */
  async extract(paths: string[], folder: string): Promise<void> {
    await this.call(['checkout-index', '--quiet', '--force', `--prefix=${folder}/`, '-z', '--stdin'], { paths });
  }

  private async call(
    args: string[],
    { cwd, env, paths, timeoutMs = MAX_CALL_MS }: CallOptions = {},
  ): Promise<string[]> {
    const { root } = this.workspace;
    const inherited = Object.entries(this.workspace.env).filter(
      ([name]) => !/^GIT_(?!CONFIG_(NO)?SYSTEM|CONFIG_GLOBAL)/.test(name),
    );
    const result = await runProcess(this.program, args, {
      cwd: cwd ?? root,
      env: {
        ...Object.fromEntries(inherited),
        // glibc would hand zlib's buffers back to the kernel after each file, which doubles a first snapshot's time.
        MALLOC_TRIM_THRESHOLD_: String(64 * 1024 * 1024),
        GIT_DIR: this.repository,
        GIT_WORK_TREE: root,
        GIT_INDEX_FILE: this.index,
        ...env,
      },
      input: paths?.map((path) => `${path}\0`).join(''),
      timeoutMs,
      maxBytes: MAX_LISTING_BYTES,
    });
    if (result.timedOut || result.truncated) throw new TooBig('the workspace has too many files to list in time');
    // With --quiet, checkout-index fails without a word for a path that is not indexed.
    if (result.code !== 0 && (result.stderr || result.code !== 1)) {
      throw new AxError('failed', `git failed: ${result.stderr.trim().split('\n').at(-1) || `exit ${result.code}`}`);
    }
    return nulEntries(result.stdout);
  }
}
