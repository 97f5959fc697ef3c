// One workflow for each machine that is wanted. A job never gives its lease back: the lease takes it back when the
// job's workflow has closed, so that one path serves a job that ended and a job that was terminated.
import {
  ApplicationFailure,
  continueAsNew,
  defineQuery,
  defineSignal,
  getExternalWorkflowHandle,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import {
  isSealed,
  JOB_SIGNAL,
  LEASE_QUERY,
  LEASE_SIGNAL,
  leaseId,
  type JobMessage,
  type LeaseRequest,
  type LeaseState,
} from '../domain/job/messages.js';
import { activitiesOn } from './activities.js';
import { unless } from './interrupt.js';

// Each heartbeat is a write for the server. While nobody waits for the machine, a lost attempt can take longer to show.
const UNHURRIED_MS = 40_000;

export async function lease(state?: LeaseState): Promise<void> {
  if (!isSealed(state) || workflowInfo().workflowId !== leaseId(state.host, state.machine)) {
    throw ApplicationFailure.nonRetryable("The lease's input was not sealed with this home's keys.");
  }
  const { host, machine, queue } = state;
  const { grantLease, reclaimLease } = activitiesOn(host);
  let serving: string | undefined;
  setHandler(defineQuery<number>(LEASE_QUERY), () => queue.length + Number(serving !== undefined));
  setHandler(defineSignal<[LeaseRequest | undefined]>(LEASE_SIGNAL), (request) => {
    if (!isSealed(request) || request.machine !== machine) return;
    if (request.job === serving || queue.some(({ job }) => job === request.job)) return;
    queue.push(request);
    queue.sort((a, b) => a.created_at - b.created_at);
  });

  for (let next = queue.shift(); next; next = queue.shift()) {
    serving = next.job;
    const { holder, token } = await grantLease({ machine, job: next.job });
    // Another holder is one that an earlier run of this workflow granted and, being terminated, never reclaimed.
    if (holder !== next.job) queue.unshift(next);
    const granted: JobMessage = {
      type: 'granted',
      id: `${host}/${machine}/${token}`,
      job: holder,
      host,
      machine,
      token,
    };
    await getExternalWorkflowHandle(holder)
      .signal(JOB_SIGNAL, granted)
      .catch(() => undefined);
    if (queue.length === 0)
      await unless(
        () => queue.length > 0,
        () => activitiesOn(host, UNHURRIED_MS).awaitHolder({ job: holder }),
      );
    await reclaimLease({ machine, job: holder });
    if (queue.length > 0 && workflowInfo().continueAsNewSuggested) await continueAsNew<typeof lease>(state);
  }
  serving = undefined;
}
