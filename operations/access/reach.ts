// Which jobs a session may know of. To any other, it gets the answer that it would if the job did not exist.
import { projectOfRemoved } from '../../blackbox/removed.js';
import { readSpec } from '../../blackbox/spec.js';
import { JOB_ID, noSuchJob } from '../jobs/watcher.js';
import type { Call } from '../operation.js';

export async function requireJobInReach(call: Call, job: string): Promise<void> {
  if (!(await isJobInReach(call, job))) throw noSuchJob(call.session, job);
}

export async function isJobInReach(call: Call, job: string): Promise<boolean> {
  const { grant } = call.session;
  return !grant || (JOB_ID.test(job) && (await projectOf(call, job)) === grant.project);
}

async function projectOf({ session: { home, engine }, deadline }: Call, job: string): Promise<string | undefined> {
  const onDisk = readSpec(home.jobFolder(job))?.project ?? projectOfRemoved(home, job);
  // Only Temporal knows of a job that no worker has opened yet.
  return onDisk ?? (await (await engine.connect(deadline)).describe(job))?.memo?.project;
}
