import { existsSync } from 'node:fs';
import { readSpec } from '../../blackbox/spec.js';
import { badInput, hostFault } from '../../domain/errors.js';
import { JOB_ID, type JobSpec } from '../../domain/job/job.js';
import type { JobStatus } from '../../domain/job/status.js';
import { abortAfter } from '../../host/primitives/waiting.js';
import { refuseIfClosed } from '../access/reach.js';
import type { Call } from '../call.js';
import { JobWatcher } from '../jobs/watcher.js';

export interface Box {
  folder: string;
  spec: JobSpec;
  status: JobStatus;
}

/** It asks nothing of Temporal and reads nothing inside, so it serves a black box in any state. */
export async function folderOf(call: Call, job: string): Promise<string> {
  const folder = call.session.home.jobFolder(job);
  if (JOB_ID.test(job) && existsSync(folder)) return folder;
  const { phase, next } = await new JobWatcher(call, job).status();
  if (existsSync(folder)) return folder;
  const why =
    phase === 'finished'
      ? next.replace(/^Nothing to do\. ?/, '')
      : 'No worker has opened it yet. Try again in a moment.';
  throw badInput(`Job ${job} has no black box here. ${why}`.trim());
}

export async function openBox(call: Call, job: string): Promise<Box> {
  const folder = await folderOf(call, job);
  const spec = readSpec(folder);
  if (!spec) throw hostFault(`Job ${job} has lost its job.json. Run: checkride verify ${job}`);
  refuseIfClosed(call.session, `Job ${job}`, Object.values(spec.site.machines));
  return { folder, spec, status: await new JobWatcher(call, job).status() };
}

/** Fires a little before the call must answer, which leaves time to answer without what was slow. */
export function patienceOf({ deadline, signal }: Call): AbortSignal | undefined {
  const timeout = Number.isFinite(deadline) ? abortAfter(Math.max(1, deadline - Date.now() - 5000)) : undefined;
  return timeout && signal ? AbortSignal.any([timeout, signal]) : (timeout ?? signal);
}
