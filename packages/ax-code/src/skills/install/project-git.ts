// How the project's own repository sees the installed skills.
import { join, relative } from 'node:path';
import { clip } from '../../base/text.ts';
import type { Workspace } from '../../base/workspace.ts';
import { SKILLS_FOLDER, type Swap } from './destination.ts';
import { type IndexEntry, indexEntries, inertGit } from './inert-git.ts';
import { IgnoredFiles } from './working-files.ts';

const skillOf = ({ path }: IndexEntry): string => path.split('/')[0] as string;

export class ProjectGit {
  private readonly workspace: Workspace;
  private readonly folder: string;

  /** `folder` holds the skills. */
  constructor(workspace: Workspace, folder: string) {
    this.workspace = workspace;
    this.folder = folder;
  }

  async committedSkills(): Promise<Set<string>> {
    return new Set((await this.entries()).map(skillOf));
  }

  /** Git takes a file whose size has changed for modified, though it would store the same. This has it look again. */
  async recheck(names: ReadonlySet<string>): Promise<void> {
    if (names.size === 0) return;
    const entries = (await this.entries()).filter((entry) => names.has(skillOf(entry)));
    if (entries.length === 0) return;
    const { root } = this.workspace;
    const input = entries.map(({ info, path }) => `${info}\t${relative(root, join(this.folder, path))}\0`).join('');
    await inertGit(root, this.workspace)(['update-index', '-z', '--index-info'], input);
  }

  /** A warning for each new skill that a commit would hold only a part of. */
  async partlyIgnored(swaps: readonly Swap[]): Promise<string[]> {
    const ignored = new IgnoredFiles(this.folder, this.workspace);
    const warnings: string[] = [];
    for (const { name, contents } of swaps) {
      const paths = contents?.files.map(({ path }) => path) ?? [];
      if (paths.length < 2) continue;
      const isIgnored = await ignored.within(join(this.folder, name));
      const missed = clip(paths.filter((path) => isIgnored(join(this.folder, name, path))).join(', '), 200);
      const advice = `A clone would lack that, so use \`git add --force ${SKILLS_FOLDER}/${name}\`.`;
      if (missed) warnings.push(`${name}: git ignores ${missed}. ${advice}`);
    }
    return warnings;
  }

  private async entries(): Promise<IndexEntry[]> {
    return this.workspace.isGit ? indexEntries(inertGit(this.folder, this.workspace)) : [];
  }
}
