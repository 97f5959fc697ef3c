// A run that the infrastructure failed is followed by a new job from the same frozen plan, with a black box of its own.
import type { JobSpec } from '../../domain/job/job.js';
import { isInfrastructureAlone } from '../../domain/unattended/retry.js';
import { SecretStore } from '../../host/stores/secret-store.js';
import type { JobRuntimes } from '../job-runtimes.js';

export interface Starter {
  start(spec: JobSpec): Promise<void>;
}

export interface RetryActivities {
  /** Starts the job `next` if only the infrastructure failed `job`, and says whether it did. */
  retryJob: (request: { job: string; next: string; created_at: number }) => Promise<{ retried: boolean }>;
}

export function createRetryActivities(jobs: JobRuntimes, starter: Starter): RetryActivities {
  return {
    retryJob: ({ job, next, created_at }) =>
      jobs.use(job, async ({ spec, home, recorder, secrets }) => {
        if (!isInfrastructureAlone(recorder.summary.register)) return { retried: false };
        if (recorder.summary.unattended.retried_as === undefined) {
          const store = SecretStore.ofJob(home, next);
          for (const name of secrets.handoff.names()) store.set(name, secrets.handoff.get(name) ?? '');
          await starter.start({ ...spec, id: next, root: next, created_at, retry_of: [...(spec.retry_of ?? []), job] });
          await recorder.commit('job/retried', { type: 'job.retried', next });
        }
        return { retried: true };
      }),
  };
}
