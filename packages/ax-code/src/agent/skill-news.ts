// What the model is told about skills. The system prompt's list never changes; later news is appended.
import { note, type TextPart } from '../protocol/messages.ts';
import type { SuggestOptions } from '../skills/catalog.ts';
import type { Turn } from './turn.ts';

/** The whole list as the model last had it, or nothing if it had only a part. */
const CATALOG_FACT = 'catalog';
const RECOMMENDED_FACT = 'recommended';

function alreadyRecommended({ conversation }: Turn): string[] {
  return JSON.parse(conversation.facts.get(RECOMMENDED_FACT) ?? '[]');
}

/** The list for a new system prompt. */
export function announceCatalog(turn: Turn): string {
  const { conversation, catalog, filesInPlay } = turn;
  const { text, complete, recommended } = catalog.listing([...filesInPlay]);
  const plain = complete && recommended.length > 0 ? catalog.listing([]).text : text;
  conversation.remember(CATALOG_FACT, complete ? plain : '');
  conversation.remember(RECOMMENDED_FACT, JSON.stringify(recommended));
  return text;
}

/** Names the skills whose `paths` match files that have come into play, each of them once. */
export function recommendSkills(turn: Turn): TextPart[] {
  if (turn.filesInPlay.size === 0) return [];
  const already = alreadyRecommended(turn);
  const news = turn.catalog.recommend([...turn.filesInPlay], new Set(already));
  turn.filesInPlay.clear();
  if (!news) return [];
  turn.conversation.remember(RECOMMENDED_FACT, JSON.stringify([...already, ...news.names]));
  return [note(news.text)];
}

/** What joins a prompt: the list again if skills have changed, suggestions if the list is partial, and matches of `paths`. */
export async function skillNews(
  prompt: string,
  options: SuggestOptions,
  isListingFresh: boolean,
  turn: Turn,
): Promise<TextPart[]> {
  const { conversation, catalog } = turn;
  const parts: TextPart[] = [];
  const known = conversation.facts.get(CATALOG_FACT);
  if (!isListingFresh) {
    const { text, complete } = catalog.listing([]);
    if (text !== known && (known || complete)) {
      parts.push(note(`The skills have changed. This replaces the earlier list.\n${text}`));
      conversation.remember(CATALOG_FACT, complete ? text : '');
    }
  }
  if (!conversation.facts.get(CATALOG_FACT)) {
    const suggestion = await catalog.suggest(prompt, [...turn.filesInPlay], options);
    if (suggestion) {
      parts.push(note(suggestion.text));
      turn.emit({ type: 'skills.suggested', names: suggestion.names });
    }
  }
  return [...parts, ...recommendSkills(turn)];
}
