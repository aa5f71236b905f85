// Turns a pin, or a skill that a source offers, into files and the pin for them.
import { join } from 'node:path';
import { isInside } from '../../base/paths.ts';
import { clip } from '../../base/text.ts';
import type { Contents } from './contents.ts';
import { SKILLS_FOLDER } from './destination.ts';
import type { Lock, Pin } from './lock.ts';
import { contentsOf, findOffers, type Offer } from './offers.ts';
import { type Origin, originOf, type Part, type Snapshot, type Sources, wholeFolder } from './sources.ts';

export interface Fetched {
  pin: Pin;
  contents: Contents;
}

export class Fetcher {
  private readonly sources: Sources;
  private readonly pins: Lock;
  private readonly skillsFolder: string;
  private readonly warnings: string[];
  private readonly offers = new Map<Snapshot, Offer[]>();
  private readonly parts = new Map<string, Part>();

  /** What it leaves out of a skill is noted in `warnings`. */
  constructor(sources: Sources, pins: Lock, skillsFolder: string, warnings: string[]) {
    this.sources = sources;
    this.pins = pins;
    this.skillsFolder = skillsFolder;
    this.warnings = warnings;
  }

  offersIn(snapshot: Snapshot): Offer[] {
    const offers = this.offers.get(snapshot) ?? findOffers(snapshot.folder);
    this.offers.set(snapshot, offers);
    return offers;
  }

  /** A pinned skill as its source has it, wherever in the source it has moved; or why that cannot be had. */
  async fetch(name: string, pin: Pin, version: 'pinned' | 'latest'): Promise<Fetched | string> {
    const isPinned = version === 'pinned';
    const snapshot = await this.sources.open(originOf(pin), isPinned ? this.partWith(pin) : undefined);
    const named = this.offersIn(snapshot).filter((offer) => offer.name === name);
    const offer = named.find(({ path }) => path === pin.path) ?? named[0];
    if (!offer) return `${pin.source} has no skill of that name`;
    if (isPinned && !pin.commit) {
      // What git ignores differs between people and over time. Files that match the pin were meant to be shared.
      const whole = await this.read(originOf(pin), wholeFolder(snapshot.folder), offer);
      if (typeof whole !== 'string' && whole.pin.hash === pin.hash) return whole;
    }
    return this.read(originOf(pin), snapshot, offer);
  }

  async read({ source, ref }: Origin, snapshot: Snapshot, offer: Offer): Promise<Fetched | string> {
    const { folder, commit } = snapshot;
    if (isInside(join(this.skillsFolder, offer.name), join(folder, offer.path)))
      return `it is in ${SKILLS_FOLDER} already, and cannot be its own source`;
    const contents = await contentsOf(snapshot, offer);
    if (typeof contents === 'string') return contents;
    const leftOut = clip(contents.leftOut.join(', '), 200);
    if (leftOut) this.warnings.push(`${offer.name}: left out as private or ignored by git: ${leftOut}`);
    // Git keeps no empty folder, other than for a submodule.
    for (const path of commit ? contents.emptyFolders : []) {
      this.warnings.push(`${offer.name}: ${path} is a git submodule, and was left out`);
    }
    return {
      pin: { source, ref, commit, path: offer.path, hash: contents.hash, textHash: contents.textHash },
      contents,
    };
  }

  /** What the lock pins of the same commit. */
  private partWith({ commit }: Pin): Part | undefined {
    if (!commit) return undefined;
    const part = this.parts.get(commit) ?? {
      commit,
      folders: new Set([...this.pins.values()].flatMap((pin) => (pin.commit === commit ? pin.path : []))),
    };
    this.parts.set(commit, part);
    return part;
  }
}
