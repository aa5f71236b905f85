// A prompt that calls a skill by name gets it, however common the name's words are.
import type { Entry } from '../types.ts';
import { bounded } from './query.ts';
import type { Ranked } from './score.ts';

const WORD = /\$?\w(?:[\w.:-]*\w)?|技能|スキル/g;
const SKILL_WORD = /^(?:skills?|技能|スキル)$/i;
/** How far from the word "skill" a hyphenated name may stand, as in "the a-b, c-d and e-f skills". */
const REACH = 4;

/** `pdf` in "the pdf skill", and `code-review` in "the skill called code-review" or, as Codex has it, "$code-review". */
export function possibleNames(prompt: string): string[] {
  const words = bounded(prompt).match(WORD) ?? [];
  return words.flatMap((word, place) => {
    const isCompound = word.includes('-');
    const reach = isCompound ? REACH : 1;
    const around = words.slice(Math.max(0, place - reach), place + reach + 1);
    const isCalled = (isCompound && word.startsWith('$')) || around.some((other) => SKILL_WORD.test(other));
    return isCalled && !SKILL_WORD.test(word) ? word.replace('$', '') : [];
  });
}

export function withNamedFirst(ranked: Ranked[], named: ReadonlySet<Entry>): Ranked[] {
  const score = (ranked[0]?.score ?? 0) + 1;
  const first = [...named].map((entry) => ({ name: entry.name, entry, score, isStrong: true }));
  return [...first, ...ranked.filter(({ entry }) => !named.has(entry))];
}
