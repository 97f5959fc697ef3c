// Takes black boxes from elsewhere into a home: all of them or none, and only if they verify.
import { existsSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { removeAbandoned } from '../../blackbox/abandoned.js';
import { siblingFolder } from '../../blackbox/family.js';
import { readSpec } from '../../blackbox/spec.js';
import { foldEvents } from '../../blackbox/summaries.js';
import { describeEntry, readLog } from '../../blackbox/transcript.js';
import { childrenIn, verifyFamily } from '../../blackbox/verify/family.js';
import { verifyBlackBox } from '../../blackbox/verify/index.js';
import { badInput, messageOf, type CheckrideError } from '../../domain/errors.js';
import { leaseKeysOf, scopeOf } from '../../domain/job/job.js';
import { formatStatus, statusOf, statusSchema } from '../../domain/job/status.js';
import { clip, oneLine, printable } from '../../domain/text/format.js';
import { makePrivateFolder, replaceFile, syncFolder } from '../../host/primitives/files.js';
import type { Home } from '../../host/stores/home.js';

export interface Intake {
  job_id: string;
  jobs: string[];
  /** Those that were not here already. */
  imported: string[];
}

const PROBLEMS_SHOWN = 10;
const ABANDONED_MS = 86_400_000;

/** `fill` writes a folder for each job, and returns their ids with each after its parent. */
export async function takeIn(home: Home, source: string, fill: (into: string) => Promise<string[]>): Promise<Intake> {
  home.create();
  removeAbandoned(home.path('importing'), ABANDONED_MS);
  const into = mkdtempSync(join(makePrivateFolder(home.path('importing')), 'archive-'));
  try {
    const jobs = await fill(into);
    const fresh: string[] = [];
    for (const job of jobs) if (await admit(source, join(into, job), job, home.jobFolder(job))) fresh.push(job);
    // Children first, so that a parent is never here without them.
    for (const job of fresh.toReversed()) {
      replaceFile(join(into, job, 'imported.json'), JSON.stringify({ at: new Date().toISOString() }));
      renameSync(join(into, job), join(makePrivateFolder(home.path('jobs')), job));
    }
    syncFolder(home.path('jobs'));
    return { job_id: jobs[0] ?? '', jobs, imported: fresh };
  } finally {
    rmSync(into, { recursive: true, force: true });
  }
}

export function formatIntake({ job_id, jobs, imported }: Intake): string {
  if (imported.length === 0) return `Job ${job_id} is already here.`;
  return `Imported job ${job_id}${jobs.length > 1 ? ` with ${jobs.length - 1} more` : ''}. Open it with: checkride report ${job_id}`;
}

/** Says whether the job is new here, and throws if it must not come in. */
async function admit(source: string, folder: string, job: string, target: string): Promise<boolean> {
  const refuse = (reason: string): CheckrideError => badInput(`${source} was not imported: ${reason}`);
  const { problems, head } = await verifyFamily(folder).catch((error: unknown) => {
    throw refuse(`job ${job} cannot be read (${clip(oneLine(messageOf(error)), 300)}).`);
  });
  if (problems.length > 0) {
    const lines = problems.slice(0, PROBLEMS_SHOWN).map(({ message }) => `\n  ${oneLine(printable(message))}`);
    throw refuse(`the black box of job ${job} is not as it was written.${lines.join('')}`);
  }
  try {
    rehearse(folder, job);
  } catch (error) {
    throw refuse(`job ${job} is not one that Checkride finished (${clip(oneLine(messageOf(error)), 200)}).`);
  }
  for (const child of childrenIn(folder).keys())
    if (!existsSync(siblingFolder(folder, child)) && existsSync(siblingFolder(target, child)))
      throw refuse(`job ${job} claims ${child} as its child, which is another job of this home.`);
  if (!existsSync(target)) return true;
  if ((await verifyBlackBox(target)).head === head) return false;
  throw refuse(`this home has another job ${job}. Import it into a new home, with CHECKRIDE_HOME.`);
}

/** Reads it as other commands will, so that a forged one cannot break the list of jobs. */
function rehearse(folder: string, job: string): void {
  const [spec, { summary }] = [readSpec(folder), foldEvents(folder)];
  if (spec?.id !== job || !summary.started || !summary.ending) throw new Error('it has no start or no end');
  if (!leaseKeysOf(spec).every((key) => /^[\w-]+$/.test(key))) throw new Error(`${scopeOf(spec)} has an odd machine`);
  const facts = { job, summary, detail: { black_box: folder }, now: Date.now() };
  formatStatus(statusSchema.parse(statusOf({ ...facts, engine: 'up', audience: 'person' })));
  for (const entry of readLog(folder, {})) describeEntry(entry);
}
