import { proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import { hostQueue } from '../domain/job/messages.js';

/**
 * Every activity is safe to repeat, so all are retried without end. A new worker retries those of a dead one at once, so
 * heartbeats are only for an attempt that was lost on its way, and most steps end before their first.
 */
export function activitiesOn(host: string, heartbeatTimeout = 15_000): Activities {
  return proxyActivities<Activities>({
    taskQueue: hostQueue(host),
    startToCloseTimeout: '30 days',
    heartbeatTimeout,
    retry: { initialInterval: '100ms', backoffCoefficient: 1.3, maximumInterval: '3s' },
  });
}
