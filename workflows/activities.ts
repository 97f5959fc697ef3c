import { proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import { hostQueue } from '../domain/messages.js';

/** Every activity is safe to repeat, so all are retried without end. A missed heartbeat is how a dead worker shows. */
export function activitiesOn(host: string, heartbeatTimeout = 3000): Activities {
  return proxyActivities<Activities>({
    taskQueue: hostQueue(host),
    startToCloseTimeout: '30 days',
    heartbeatTimeout,
    retry: { initialInterval: '100ms', backoffCoefficient: 1.3, maximumInterval: '3s' },
  });
}
