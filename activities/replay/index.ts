import type { JobRuntimes } from '../job-runtimes.js';
import { inheritLog } from '../pilot/inheritance.js';
import { proposeRepair } from './repair.js';

export interface ReplayActivities {
  /** Records that the step at `path` was healed, with the diff that would spare the next run the model. */
  proposeRepair: (input: { job: string; path: string }) => Promise<void>;
  inheritPilot: (input: { job: string }) => Promise<void>;
}

export function createReplayActivities(jobs: JobRuntimes): ReplayActivities {
  return {
    proposeRepair: ({ job, path }) => jobs.use(job, (runtime) => proposeRepair(runtime, path)),
    inheritPilot: ({ job }) => jobs.use(job, inheritLog),
  };
}
