// The replica belongs to the home, like retention, and both operations are for people only.
import { join } from 'node:path';
import { z } from 'zod';
import { ARCHIVE_LIMITS } from '../../blackbox/archive.js';
import { Ledger, type Trouble } from '../../blackbox/replica/ledger.js';
import { MANIFESTS } from '../../blackbox/replica/manifest.js';
import { pull } from '../../blackbox/replica/pull.js';
import type { ObjectStore } from '../../blackbox/replica/store.js';
import {
  causeOf,
  forgetTarget,
  isMarked,
  mark,
  openStore,
  readLogin,
  readTarget,
  writeTarget,
} from '../../blackbox/replica/target.js';
import { foldEvents } from '../../blackbox/summaries.js';
import { badInput, CheckrideError, hostFault } from '../../domain/errors.js';
import { flag, text } from '../../domain/schema/fields.js';
import { JOB_ID } from '../../domain/job/job.js';
import { clip, oneLine, plural, printable } from '../../domain/text/format.js';
import { listIfPresent } from '../../host/primitives/files.js';
import type { Home } from '../../host/stores/home.js';
import { resolvePath } from '../../host/primitives/local-file.js';
import { onlyJob, withPart } from '../jobs/naming.js';
import { jobId } from '../jobs/status.js';
import { defineOperation } from '../operation.js';
import { size } from './fields.js';
import { formatIntake, takeIn, type Intake } from './intake.js';
import { placeFields, replicaAt, type Replica } from './replica-place.js';

interface Standing {
  to: string | null;
  replicated: number;
  waiting: number;
  trouble?: Trouble;
}

type Fetched = Intake | { jobs: string[]; folder?: string };

const JOBS_SHOWN = 50;

export const replicate = defineOperation({
  name: 'replicate',
  effect: 'act',
  description: 'Show or set where the engine copies all evidence: s3://BUCKET/PREFIX, or a folder.',
  input: z
    .strictObject({ to: text.optional(), ...placeFields, off: flag.optional() })
    .refine(({ to, off }) => !(to && off), { path: ['off'], message: 'cannot go with a replica.' })
    .refine(({ to, endpoint, region }) => to ?? !(endpoint ?? region), { path: ['to'], message: 'is missing.' }),
  handle: async ({ to, off, ...options }, { session, deadline }) => {
    const { home, engine } = session;
    if (off) forgetTarget(home);
    if (to !== undefined) {
      const replica = replicaAt(to, options, session);
      home.create();
      await using(replica, 'written', async (store) => {
        if (!(await isMarked(store))) new Ledger(home, replica.target).clear();
        await mark(store);
      });
      writeTarget(home, replica.target, replica.login);
      if (!engine.records.isStoppedOnPurpose) await engine.awaitWorker(deadline);
    }
    return standingOf(home);
  },
  format: ({ to, replicated, waiting, trouble }) => {
    if (to === null) return 'Evidence stays on this host. To copy it: checkride replicate s3://BUCKET/PREFIX';
    const counts = `${to} has all of ${plural(replicated, 'job')}; the engine has ${waiting} more to copy.`;
    return printable(trouble ? `${counts}\nCopying fails since ${trouble.since}: ${trouble.message}.` : counts);
  },
  standing: ({ trouble }) => (trouble ? 'blocked' : 'ok'),
});

export const fetchJob = defineOperation({
  name: 'fetch',
  effect: 'act',
  description: "Bring a job and its children from a replica into this home, or with no job list the replica's.",
  input: z
    .strictObject({
      ...{ job_id: jobId.optional(), from: text.optional(), ...placeFields },
      ...{ out: text.optional(), max_size: size.optional() },
    })
    .refine(({ from, endpoint, region }) => from ?? !(endpoint ?? region), { path: ['from'], message: 'is missing.' }),
  handle: (
    { job_id: typed, from, out, max_size = ARCHIVE_LIMITS.bytes, ...options },
    { session },
  ): Promise<Fetched> => {
    const replica = from === undefined ? ownReplica(session.home) : replicaAt(from, options, session);
    const { name } = replica.target;
    return using<Fetched>(replica, 'read', async (store) => {
      if (!(await isMarked(store))) throw badInput(`${name} is no replica. Name what "checkride replicate" was given.`);
      if (typed === undefined) return { jobs: await jobsIn(store) };
      const job_id = JOB_ID.test(typed) ? typed : onlyJob(typed, withPart(typed, await jobsIn(store)));
      const bring = async (into: string): Promise<string[]> => {
        const jobs = await pull(store, job_id, into, max_size);
        if (jobs.length > 0) return jobs;
        throw badInput(`${name} has no job "${clip(job_id, 60)}". List them with "checkride fetch".`);
      };
      if (out === undefined) return takeIn(session.home, `Job ${job_id} of ${name}`, (into) => onlyEnded(bring, into));
      const folder = resolvePath(out, session.cwd);
      if (listIfPresent(folder).length > 0) throw badInput(`${folder} is not empty. Name a new folder.`);
      return { jobs: await bring(folder), folder };
    });
  },
  format: (fetched) => {
    if ('imported' in fetched) return formatIntake(fetched);
    const { jobs, folder } = fetched;
    if (folder) return `Wrote ${plural(jobs.length, 'job')} to ${folder}`;
    const older = jobs.length > JOBS_SHOWN ? [`… and ${jobs.length - JOBS_SHOWN} older; --json lists all.`] : [];
    return [...jobs.slice(0, JOBS_SHOWN), ...older].join('\n') || 'The replica has no job yet.';
  },
});

function standingOf(home: Home): Standing {
  const target = readTarget(home);
  if (!target) return { to: null, replicated: 0, waiting: 0 };
  const [ledger, jobs] = [new Ledger(home, target), listIfPresent(home.path('jobs'))];
  const replicated = jobs.filter((job) => ledger.holds(job)).length;
  return { to: target.name, replicated, waiting: jobs.length - replicated, trouble: ledger.trouble };
}

function ownReplica(home: Home): Replica {
  const target = readTarget(home);
  if (target) return { target, login: readLogin(home) };
  throw badInput('This home has no replica. Name one with --from s3://BUCKET/PREFIX.');
}

/** Newest first. */
async function jobsIn(store: ObjectStore): Promise<string[]> {
  const names = (await store.list(MANIFESTS)).map((name) => name.replace(/\.json$/, ''));
  return names.filter((name) => JOB_ID.test(name)).reverse();
}

async function onlyEnded(bring: (into: string) => Promise<string[]>, into: string): Promise<string[]> {
  const jobs = await bring(into);
  const open = jobs.find((job) => !foldEvents(join(into, job)).summary.ending);
  if (!open) return jobs;
  const fix = 'Wait for it, or take its files as they stand with --out FOLDER.';
  throw badInput(`The replica does not have the end of job ${open}. ${fix}`);
}

async function using<Value>(
  { target, login }: Replica,
  purpose: 'read' | 'written',
  work: (store: ObjectStore) => Promise<Value>,
): Promise<Value> {
  try {
    return await work(await openStore(target, login));
  } catch (error) {
    if (error instanceof CheckrideError) throw error;
    const fix = 's3' in target ? 'Check the bucket, the endpoint and the AWS_* variables.' : 'Check the folder.';
    throw hostFault(`${target.name} cannot be ${purpose}: ${clip(oneLine(causeOf(error)), 400)}. ${fix}`);
  }
}
