// A job as one archive, to be opened in another home. Both ends are for people only: they name files of the host.
import { existsSync, mkdtempSync, renameSync, rmSync, statfsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { ARCHIVE_LIMITS, pack, unpack } from '../../blackbox/archive.js';
import { siblingFolder } from '../../blackbox/family.js';
import { readSpec } from '../../blackbox/spec.js';
import { foldEvents } from '../../blackbox/summaries.js';
import { readLog, describeEntry } from '../../blackbox/transcript.js';
import { childrenIn, verifyFamily } from '../../blackbox/verify/family.js';
import { verifyBlackBox } from '../../blackbox/verify/index.js';
import { CheckrideError, messageOf } from '../../domain/errors.js';
import { text } from '../../domain/fields.js';
import { leaseKeysOf, scopeOf } from '../../domain/job.js';
import { formatStatus, statusOf, statusSchema } from '../../domain/status.js';
import { clip, formatBytes, oneLine, plural, printable } from '../../domain/text.js';
import { listIfPresent, makePrivateFolder, replaceFile, syncFolder } from '../../host/files.js';
import { resolvePath } from '../../host/local-file.js';
import { jobId } from '../jobs/status.js';
import { JOB_ID } from '../jobs/watcher.js';
import { defineOperation } from '../operation.js';
import { openBox } from './box.js';
import { size } from './fields.js';
import { writeOut } from './out-file.js';

const PROBLEMS_SHOWN = 10;
const ABANDONED_MS = 86_400_000;

export const jobExport = defineOperation({
  name: 'export',
  effect: 'act',
  description: "Write a finished job's black box, with its children's, as one archive.",
  input: z.strictObject({ job_id: jobId, out: text.optional() }),
  handle: async ({ job_id, out = `checkride-${job_id}.tar.gz` }, call) => {
    const { home, cwd } = call.session;
    const { ok, jobs } = await verifyFamily((await openBox(call, job_id)).folder);
    const running = jobs.find((job) => !foldEvents(home.jobFolder(job)).summary.ending);
    if (running)
      throw new CheckrideError(
        'input',
        `Job ${running} has not ended. Wait for it or cancel it, or make a report of it as it stands.`,
      );
    if (!ok)
      throw new CheckrideError(
        'input',
        `No home would import job ${job_id}, whose black box was altered. Run: checkride verify ${job_id}`,
      );
    const path = resolvePath(out, cwd);
    return { job_id, jobs, path, bytes: await writeOut(path, (file) => pack(home.path('jobs'), jobs, file)) };
  },
  format: ({ jobs, path, bytes }) => `Wrote ${plural(jobs.length, 'job')} (${formatBytes(bytes)}) to ${path}`,
});

export const jobImport = defineOperation({
  name: 'import',
  effect: 'act',
  description: 'Add the jobs of an archive to this home, if their evidence is intact.',
  input: z.strictObject({ file: text, max_size: size.optional() }),
  handle: async ({ file, max_size = ARCHIVE_LIMITS.bytes }, { session: { home, cwd } }) => {
    const path = resolvePath(file, cwd);
    if (!existsSync(path) || !statSync(path).isFile())
      throw new CheckrideError('input', `There is no file ${path}. Give an archive that "checkride export" made.`);
    const options = { maxBytes: max_size, isJobId: (name: string) => JOB_ID.test(name) };
    // The first reading writes nothing, so an archive that is refused has cost no space.
    const { bytes } = await unpack(path, options);
    // Reading the host's id is what makes a new home, and makes it private.
    void home.hostId;
    removeAbandoned(home.path('importing'));
    const into = mkdtempSync(join(makePrivateFolder(home.path('importing')), 'archive-'));
    try {
      const { bavail, bsize } = statfsSync(into);
      if (bytes > bavail * bsize)
        throw new CheckrideError(
          'host',
          `${path} needs ${formatBytes(bytes)}, more than is free in ${home.root}. Free some space.`,
        );
      const { jobs } = await unpack(path, { ...options, into });
      const fresh: string[] = [];
      for (const job of jobs) if (await admit(path, join(into, job), job, home.jobFolder(job))) fresh.push(job);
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
  },
  format: ({ job_id, jobs, imported }) =>
    imported.length === 0
      ? `Job ${job_id} is already here.`
      : `Imported job ${job_id}${jobs.length > 1 ? ` with ${jobs.length - 1} more` : ''}. Open it with: checkride report ${job_id}`,
});

/** What an import that was killed left behind. */
function removeAbandoned(folder: string): void {
  for (const path of listIfPresent(folder).map((name) => join(folder, name))) {
    const touched = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - touched > ABANDONED_MS) rmSync(path, { recursive: true, force: true });
  }
}

/** Says whether the job is new here, and throws if it must not come in. */
async function admit(archive: string, folder: string, job: string, target: string): Promise<boolean> {
  const refuse = (reason: string): CheckrideError =>
    new CheckrideError('input', `${archive} was not imported: ${reason}`);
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
