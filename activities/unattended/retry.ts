// A run that the infrastructure failed is followed by a new job from the same frozen plan, with a black box of its own.
import type { JobSpec } from '../../domain/job/job.js';
import { isInfrastructureAlone } from '../../domain/unattended/retry.js';
import { SecretStore } from '../../host/stores/secret-store.js';
import type { JobRuntime } from '../job-runtime.js';

export interface Starter {
  start(spec: JobSpec): Promise<void>;
}

/** Starts the job `next` if only the infrastructure failed this one, and says whether it did. */
export async function retryJob(
  { spec, home, recorder, secrets }: JobRuntime,
  starter: Starter,
  { next, created_at }: { next: string; created_at: number },
): Promise<{ retried: boolean }> {
  if (!isInfrastructureAlone(recorder.summary.register)) return { retried: false };
  if (recorder.summary.unattended.retried_as === undefined) {
    const store = SecretStore.ofJob(home, next);
    for (const name of secrets.handoff.names()) store.set(name, secrets.handoff.get(name) ?? '');
    await starter.start({ ...spec, id: next, root: next, created_at, retry_of: [...(spec.retry_of ?? []), spec.id] });
    await recorder.commit('job/retried', { type: 'job.retried', next });
  }
  return { retried: true };
}
