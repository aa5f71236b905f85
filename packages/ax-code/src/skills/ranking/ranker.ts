import { writeCache } from '../cache-file.ts';
import type { Shelf } from '../shelf.ts';
import { buildIndex, isIndexOf, lacksBodies, mostlyLacksBodies } from './build.ts';
import type { IndexedShelf } from './query.ts';
import { type Ranked, type RankOptions, rankSkills } from './score.ts';
import { DamagedIndex, TermIndex } from './term-index.ts';

/** Long enough for the first request to be on its way. */
const BACKGROUND_DELAY_MS = 200;

function withoutBodies({ entries }: Shelf): IndexedShelf {
  return { entries, index: TermIndex.fromBytes(buildIndex(entries, undefined, 'none')) };
}

/** Keeps an index for each shelf, and has another process add the bodies that it had no time to read. */
export class Ranker {
  private readonly shelves: readonly Shelf[];
  private readonly indexed = new Map<Shelf, IndexedShelf>();
  private readonly unfinished = new Set<Shelf>();
  private readonly unwritable = new Set<Shelf>();
  private timer?: NodeJS.Timeout;

  constructor(shelves: readonly Shelf[]) {
    this.shelves = shelves;
  }

  /** An exhaustive ranking waits for the full index; any other makes do with what there is. */
  rank(prompt: string, options: RankOptions): Ranked[] {
    const shelves = this.shelves.filter(({ entries }) => entries.length > 0);
    const [largest, ...others] = shelves.sort((a, b) => b.entries.length - a.entries.length);
    if (!largest) return [];
    const attempt = (trustDisk: boolean): Ranked[] => {
      const main = this.indexOf(largest, options.exhaustive, trustDisk);
      // A few skills with bodies would crowd out the many without.
      const isPending = this.unfinished.has(largest);
      const isEarly = (isPending || this.unwritable.has(largest)) && mostlyLacksBodies(main.index);
      if (isEarly && isPending) for (const shelf of others) this.unfinished.add(shelf);
      const rest = others.map((shelf) =>
        isEarly ? withoutBodies(shelf) : this.indexOf(shelf, options.exhaustive, trustDisk),
      );
      return rankSkills(prompt, [main, ...rest], options);
    };
    try {
      return attempt(true);
    } catch (error) {
      if (!(error instanceof DamagedIndex)) throw error;
      this.close();
      return attempt(false);
    }
  }

  async dispose(): Promise<void> {
    this.close();
    await this.finishInBackground();
  }

  private close(): void {
    for (const { index } of this.indexed.values()) index.close();
    this.indexed.clear();
  }

  private indexOf(shelf: Shelf, full: boolean, trustDisk: boolean): IndexedShelf {
    const { entries } = shelf;
    const held = this.indexed.get(shelf);
    if (held?.entries === entries && !lacksBodies(held.index)) return held;

    const file = shelf.cacheFile('index');
    // Another process may have added the bodies by now.
    const stored = trustDisk && !this.unwritable.has(shelf) ? TermIndex.open(file) : undefined;
    if (stored) held?.index.close();
    let current = stored ? { entries: isIndexOf(stored, entries) ? entries : [], index: stored } : held;
    if (current) this.indexed.set(shelf, current);
    if (current?.entries !== entries || (full && lacksBodies(current.index))) {
      const bytes = buildIndex(entries, current?.index, full ? 'all' : 'few');
      current?.index.close();
      current = { entries, index: TermIndex.fromBytes(bytes) };
      this.indexed.set(shelf, current);
      if (!writeCache(file, bytes)) this.unwritable.add(shelf);
    }

    if (!lacksBodies(current.index) || this.unwritable.has(shelf)) this.unfinished.delete(shelf);
    else {
      this.unfinished.add(shelf);
      this.timer ??= setTimeout(() => this.finishInBackground(), BACKGROUND_DELAY_MS).unref();
    }
    return current;
  }

  private async finishInBackground(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const shelves = [...this.unfinished];
    this.unfinished.clear();
    if (shelves.length > 0) (await import('./background.ts')).startIndexer(shelves);
  }
}
