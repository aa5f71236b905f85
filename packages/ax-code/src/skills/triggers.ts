import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { formatDiagnostic } from '../base/diagnostics.ts';
import { didYouMean } from '../base/text.ts';
import type { Workspace } from '../base/workspace.ts';
import type { Catalog } from './catalog.ts';
import { filesInPlay } from './files-in-play.ts';
import { parseMapping } from './frontmatter.ts';
import { faultOf } from './read.ts';
import { MAX_SKILL_BYTES, readSource, SkillFault } from './source-file.ts';
import type { Skill } from './types.ts';

export const TRIGGERS_FILE = 'evals/triggers.yaml';
const KEYS = ['should', 'shouldNot'];

export interface TriggerCase {
  prompt: string;
  expected: boolean;
  offered: boolean;
  /** The skills that are offered for this prompt, best first. */
  suggestions: string[];
}

export interface TriggerResult {
  name: string;
  passed: boolean;
  cases: TriggerCase[];
  /** Why the file could not be used. */
  error?: string;
}

function triggersFileOf({ location }: Skill): string {
  return join(dirname(location), TRIGGERS_FILE);
}

export function hasTriggers(skill: Skill): boolean {
  return existsSync(triggersFileOf(skill));
}

function readTriggers(file: string): Pick<TriggerCase, 'prompt' | 'expected'>[] {
  const fields = parseMapping(readSource(file, MAX_SKILL_BYTES), 1);
  if (fields instanceof SkillFault) throw fields;
  const cases = Object.entries(fields).flatMap(([key, value]) => {
    if (!KEYS.includes(key)) throw new Error(`"${key}" is not should or shouldNot.${didYouMean(key, KEYS, 1)}`);
    const prompts = value ?? [];
    if (!Array.isArray(prompts) || prompts.some((prompt) => typeof prompt !== 'string'))
      throw new Error(`${key} must be a list of prompts; put one that holds ": " in quotes`);
    return prompts.map((prompt: string) => ({ prompt, expected: key === 'should' }));
  });
  if (cases.length === 0) throw new Error('has no prompts under should or shouldNot');
  return cases;
}

/** Checks that a skill is suggested for its `should` prompts, and for none of its `shouldNot` ones. */
export async function testTriggers(catalog: Catalog, skill: Skill, workspace: Workspace): Promise<TriggerResult> {
  const { name } = skill;
  const file = triggersFileOf(skill);
  let triggers: ReturnType<typeof readTriggers>;
  try {
    triggers = readTriggers(file);
  } catch (error) {
    return { name, passed: false, cases: [], error: formatDiagnostic(faultOf(error, file)) };
  }
  const cases: TriggerCase[] = [];
  for (const { prompt, expected } of triggers) {
    // From the root, so that the result does not depend on where the test is run.
    const files = filesInPlay(prompt, { ...workspace, cwd: workspace.root });
    const suggestions = (await catalog.strongMatches(prompt, files)).map((skill) => skill.name);
    cases.push({ prompt, expected, offered: suggestions.includes(name), suggestions });
  }
  return { name, passed: cases.every(({ expected, offered }) => expected === offered), cases };
}
