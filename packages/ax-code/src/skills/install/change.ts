import { setTimeout as sleep } from 'node:timers/promises';
import { AxError, messageOf } from '../../base/errors.ts';
import type { Workspace } from '../../base/workspace.ts';
import { Destination, SKILLS_FOLDER } from './destination.ts';
import { readLock } from './lock.ts';
import { Plan } from './plan.ts';
import { ProjectGit } from './project-git.ts';
import { readReceipts, writeReceipts } from './receipts.ts';
import { Sources } from './sources.ts';

const MAX_ATTEMPTS = 200;
const MAX_PAUSE_MS = 200;

/** The change stands by now, so a failure here is only a warning. */
async function followUp(plan: Plan, workspace: Workspace, git: ProjectGit): Promise<void> {
  const steps = [
    async () => writeReceipts(workspace, plan.receipts),
    () => git.recheck(plan.lineEndSwaps),
    async () => plan.warnings.push(...(await git.partlyIgnored(plan.swaps))),
  ];
  for (const step of steps)
    await step().catch((error) => plan.warnings.push(`The skills are in place, but: ${messageOf(error)}`));
}

/** Lets `decide` fill in a plan, and carries out all of it or none. The project is untouched while sources are fetched. */
export async function changeSkills(
  workspace: Workspace,
  signal: AbortSignal,
  decide: (plan: Plan) => Promise<void> | void,
): Promise<Plan> {
  const destination = new Destination(workspace.root);
  const sources = new Sources(workspace, signal);
  const git = new ProjectGit(workspace, destination.folder);
  let rival: number | undefined;
  try {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      rival = destination.recover();
      if (rival === undefined) {
        const lock = readLock(destination.lockFile);
        const plan = new Plan(lock, readReceipts(workspace), { destination, sources, git });
        await decide(plan);
        signal.throwIfAborted();
        if (destination.apply(plan.swaps, lock, plan.pins)) {
          await followUp(plan, workspace, git);
          return plan;
        }
      }
      await sleep(Math.random() * MAX_PAUSE_MS, undefined, { signal });
    }
  } finally {
    sources.dispose();
  }
  const who = rival ? `Process ${rival}` : 'Another process';
  throw new AxError('failed', `${who} is changing ${SKILLS_FOLDER}. Try again when it has finished.`);
}
