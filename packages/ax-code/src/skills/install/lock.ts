import * as z from 'zod';
import { AxError } from '../../base/errors.ts';
import { readTextIfExists, refuseSandboxPlaceholder } from '../../base/files.ts';
import { readStore } from '../../base/store.ts';

export const LOCK_FILE = 'ax-code.lock';
const LOCK_VERSION = 1;
const MAX_NAME = 64;

/** The one path segment that a skill is installed as, whatever its name says. Empty if nothing is left. */
export function folderName(skill: string): string {
  const name = skill
    .normalize()
    .slice(0, MAX_NAME)
    .replace(/[^\p{L}\p{N}\p{M}_.-]+/gu, '-');
  const trimmed = name.replace(/^[\p{M}_.-]+|[.-]+$/gu, '');
  return trimmed === 'node_modules' ? 'node-modules' : trimmed;
}

export const folderNameSchema = z.string().refine((name) => name !== '' && name === folderName(name));
const digest = z.string().regex(/^sha256-[0-9a-f]{64}$/);

// The lock arrives with a clone, so it is checked like any other input.
const pinSchema = z.object({
  /** A git address with no credentials, or a path from the project's root. */
  source: z.string().min(1),
  /** The branch or tag that `update` follows; else the source's default branch. */
  ref: z.string().optional(),
  /** Absent for a plain folder. */
  commit: z
    .string()
    .regex(/^[0-9a-f]{40}$/)
    .optional(),
  /** The skill's folder within the source. */
  path: z.string(),
  hash: digest,
  /** The same with CRLF read as LF, to tell git's conversion of line ends from an edit. */
  textHash: digest,
});
const lockSchema = z.object({ skills: z.record(folderNameSchema, pinSchema) });

export type Pin = z.infer<typeof pinSchema>;
export type Lock = ReadonlyMap<string, Pin>;

export function readLock(file: string): Lock | undefined {
  refuseSandboxPlaceholder(file);
  if (/^<{7} /m.test(readTextIfExists(file) ?? '')) {
    const advice = `Take one side with \`git checkout --ours ${LOCK_FILE}\`, then repeat the other's add or update.`;
    throw new AxError('config', `${file} has an unresolved merge conflict. ${advice}`);
  }
  const stored = readStore(file, LOCK_VERSION);
  if (stored === undefined) return undefined;
  const { data, error } = lockSchema.safeParse(stored);
  if (data) return new Map(Object.entries(data.skills));
  throw new AxError('config', `${file}: ${error.issues[0]?.path.join('.')} is missing or not valid.`);
}

/** In a fixed order, so that the file changes only where a pin does. */
export function formatLock(lock: Lock = new Map()): string {
  const pins = [...lock].sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, pin]) => [name, pinSchema.parse(pin)]);
  return `${JSON.stringify({ version: LOCK_VERSION, skills: Object.fromEntries(pins) }, null, 2)}\n`;
}
