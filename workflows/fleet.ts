import { ApplicationFailure, proxyActivities, workflowInfo } from '@temporalio/workflow';
import { AWAY_MS } from '../domain/fleet/hosts.js';
import type { FleetActivities, RemoteCall, RemoteReply } from '../domain/fleet/remote-calls.js';
import { hostQueue, isSealed } from '../domain/job/messages.js';

/**
 * A host's presence: one activity that never ends, whose heartbeats carry the announcement. So the history never grows,
 * and it is the server's clock that finds a host away.
 */
export async function host(input?: { id: string }): Promise<void> {
  if (!isSealed(input)) throw ApplicationFailure.nonRetryable("The host's input was not sealed with this home's keys.");
  const { standBy } = proxyActivities<{ standBy: () => Promise<void> }>({
    taskQueue: hostQueue(input.id),
    startToCloseTimeout: '365 days',
    heartbeatTimeout: AWAY_MS,
    retry: { initialInterval: '200ms', maximumInterval: '1s' },
  });
  await standBy();
}

/** A call to another host, under the name that histories store. It may be a key press, so it is never tried again. */
export function errand(input?: RemoteCall): Promise<RemoteReply> {
  if (!isSealed(input) || input.id !== workflowInfo().workflowId)
    throw ApplicationFailure.nonRetryable("The remote call was not sealed with this home's keys.");
  const { runErrand } = proxyActivities<FleetActivities>({
    taskQueue: hostQueue(input.host),
    scheduleToCloseTimeout: input.within_ms,
    heartbeatTimeout: AWAY_MS,
    retry: { maximumAttempts: 1 },
  });
  return runErrand(input);
}
