// Whether two points say the same thing: the same kind of fault, in the same place, in related words.
import { ownTerms, Vocabulary } from '../../skills/ranking/terms.ts';
import { LOCATION, type Point } from './parse.ts';
import { FAULT_KINDS, FILLER, SYNONYMS } from './vocabulary.ts';

type Terms = ReadonlySet<number>;

export interface Traits {
  point: Point;
  kinds: Set<string>;
  /** Names from the code, in the title. */
  names: Set<string>;
  /** The words that those names are made of. */
  nameWords: Terms;
  /** Title and detail, in lower case. */
  text: string;
  title: Terms;
  /** The title's words, less those that give its kind, its file or a name. */
  topic: Terms;
  /** What the title says it is in, such as "login" of "No rate limit on login". */
  setting: Terms;
  everything: Terms;
  /** Advice against something, or for it. Nothing for a description. */
  stance?: boolean;
}

/** The least likeness at which two points are one finding. */
export const SAME = 0.5;

const SUBJECT_WORDS = 2;
const NEAR_LINES = 3;
const FAR_LINES = 20;
const NAME = /`([\w.$]+)(?:\(\))?`|\b([a-z]+(?:[A-Z][a-z\d]+)+|(?:[A-Z][a-z\d]+){2,}|[A-Za-z]\w*_\w+|\w+(?=\(\)))/g;
const SETTING = /.*\b(?:in|on|for|during) (.+)/;
const AGAINST = /^(?:no[,.:]|do not|don't|never|avoid)|\b(?:should|must)(?: not|n't)\b|\bis (?:not safe|unsafe)\b/;
const FOR = /^(?:yes[,.:]|use|adopt|keep|switch|add|merge|migrate|enable|prefer)|\b(?:should|must)\b|\bis safe\b/;
/** What a piece of advice turns down. */
const REJECTED = /(?<=^(?:use|prefer|choose|adopt) .*)(?: instead of| rather than| over|, not) .*/i;
const LINE_NUMBER = /\b(?:at |on )?lines? \d+/gi;

const shared = <T>(a: ReadonlySet<T>, b: ReadonlySet<T>): number => [...a].filter((item) => b.has(item)).length;

/** Between the share of the smaller set and the share of both, since one member may say more than another. */
function overlap(a: Terms, b: Terms): number {
  const count = shared(a, b);
  // One word in common says little, unless it is all that one of them says.
  if (count === 1 && Math.min(a.size, b.size) > 1) return 1 / Math.max(a.size, b.size, 3);
  return count && (count / Math.min(a.size, b.size) + (2 * count) / (a.size + b.size)) / 2;
}

/** Reads points into traits. */
export class Reader {
  private readonly vocabulary = new Vocabulary(ownTerms);
  private readonly filler = new Set(this.vocabulary.termsOf(FILLER));
  private readonly synonyms = new Map<number, number>(
    SYNONYMS.map((group) => this.vocabulary.termsOf(group)).flatMap((terms) =>
      terms.map((term): [number, number] => [term, terms[0] as number]),
    ),
  );

  read(point: Point): Traits {
    const title = point.title.replace(LOCATION, ' ').replace(LINE_NUMBER, ' ').replace(REJECTED, '');
    const detail = point.detail.replace(LOCATION, ' ');
    const kindsIn = (text: string): string[] =>
      Object.keys(FAULT_KINDS).filter((kind) => text.toLowerCase().search(FAULT_KINDS[kind] as RegExp) >= 0);
    const ownKinds = kindsIn(point.title.replace(LOCATION, ' '));
    const withoutKinds = (text: string): string =>
      ownKinds.reduce((rest, kind) => rest.replace(FAULT_KINDS[kind] as RegExp, ' '), text.toLowerCase());
    const names = [...title.matchAll(NAME)].map(([, quoted, bare]) =>
      withoutKinds(quoted?.split('.').at(-1) ?? bare ?? '').trim(),
    );
    const lower = title.toLowerCase().trim();
    const rest = withoutKinds(title.replace(NAME, ' '));
    return {
      point,
      kinds: new Set(ownKinds.length > 0 ? ownKinds : kindsIn(detail.slice(0, 300))),
      names: new Set(names.filter(Boolean)),
      nameWords: this.terms((title.match(NAME) ?? []).join(' ').replace(/(?<=[a-z])(?=[A-Z])/g, ' ')),
      text: `${title} ${detail}`.toLowerCase(),
      title: this.terms(title.replace(NAME, ' ')),
      topic: this.terms(rest),
      setting: this.terms(SETTING.exec(rest)?.[1] ?? ''),
      everything: this.terms(`${title} ${detail}`.replace(NAME, ' ')),
      stance: AGAINST.test(lower) ? false : FOR.test(lower) || undefined,
    };
  }

  private terms(text: string): Terms {
    const terms = this.vocabulary.termsOf(text).filter((term) => !this.filler.has(term));
    return new Set(terms.map((term) => this.synonyms.get(term) ?? term));
  }
}

function isSameFile(a: string, b: string): boolean {
  return `/${a}`.endsWith(`/${b}`) || `/${b}`.endsWith(`/${a}`);
}

function mentionsNameOf(one: Traits, other: Traits): boolean {
  return [...other.names].some((name) => one.text.includes(name));
}

/** Each speaks of something that the other never mentions, in the same part of the sentence. */
function haveOtherSubjects(a: Traits, b: Traits, sharesName: boolean): boolean {
  if (a.names.size > 0 && b.names.size > 0 && !sharesName) return true;
  const differByOne = (part: 'title' | 'topic' | 'setting'): boolean => {
    const [left, right] = [[...a[part]], [...b[part]]];
    const at = left.findIndex((term, index) => term !== right[index]);
    if (at < 0 || left.length !== right.length || `${left.slice(at + 1)}` !== `${right.slice(at + 1)}`) return false;
    return !b.everything.has(left[at] as number) && !a.everything.has(right[at] as number);
  };
  if (differByOne('title') && differByOne('topic')) return true;
  const isElsewhere = (one: Traits, other: Traits): boolean =>
    one.setting.size > 0 && shared(one.setting, other.everything) + shared(one.setting, other.nameWords) === 0;
  // "On failure" and "in the handler" can be one place, if enough else is the same.
  const areElsewhere = isElsewhere(a, b) && isElsewhere(b, a) && shared(a.topic, b.topic) < 2;
  return !sharesName && (differByOne('setting') || areElsewhere);
}

/** The titles have one subject or setting, and have nothing else in common: two remarks on one thing. */
function shareOnlySubject(a: Traits, b: Traits): boolean {
  const count = shared(a.title, b.title);
  const [left, right] = [[...a.title], [...b.title]];
  const saysMore = (one: Traits, other: Traits): boolean =>
    one.title.size > count && shared(one.title, other.everything) === count;
  if (count > SUBJECT_WORDS || !saysMore(a, b) || !saysMore(b, a)) return false;
  return (
    `${left.slice(0, count)}` === `${right.slice(0, count)}` || (count > 0 && shared(a.setting, b.setting) === count)
  );
}

/** From `SAME` up, the two are one finding. */
export function likeness(a: Traits, b: Traits): number {
  const [one, other] = [a.point, b.point];
  const bothPlaced = one.file !== undefined && other.file !== undefined;
  if (bothPlaced && !isSameFile(one.file as string, other.file as string)) return 0;
  const sharesKind = shared(a.kinds, b.kinds) > 0;
  if (a.stance !== undefined && b.stance !== undefined && a.stance !== b.stance && !sharesKind) return 0;
  const distance = Math.abs((one.line ?? Number.NaN) - (other.line ?? Number.NaN));
  const isNear = distance <= NEAR_LINES;
  const sharesName = mentionsNameOf(a, b) || mentionsNameOf(b, a);
  if (distance > FAR_LINES && !sharesName) return 0;
  if (one.title === other.title) return 1.5;
  if (haveOtherSubjects(a, b, sharesName) && !(sharesKind && isNear)) return 0;
  if (!sharesKind && !isNear && shareOnlySubject(a, b)) return 0;

  const part = sharesKind ? 'topic' : 'title';
  let score = Math.max(overlap(a[part], b[part]), overlap(a.everything, b.everything) * 0.9);
  if (sharesKind) score += Math.min(a.topic.size, b.topic.size) === 0 ? 0.5 : 0.4;
  else if (a.kinds.size > 0 && b.kinds.size > 0) score -= 0.6;
  else if (a.kinds.size + b.kinds.size > 0) score -= 0.1;
  if (sharesName) score += 0.1;
  if (bothPlaced) score += 0.1;
  if (isNear) score += 0.15;
  return score;
}
