// Takes one notification to one webhook. It is a workflow of its own, so that it outlasts the run that asked for it.
import { ApplicationFailure, proxyActivities, startChild, workflowInfo } from '@temporalio/workflow';
import type { NotifyActivities } from '../activities/notify.js';
import type { JobSpec } from '../domain/job/job.js';
import { hostQueue, isSealed } from '../domain/job/messages.js';
import { deliveryId, type Delivery, type Notification } from '../domain/job/notification.js';
import { activitiesOn } from './activities.js';

export async function notify(delivery?: Delivery): Promise<void> {
  if (!isSealed(delivery) || !workflowInfo().workflowId.startsWith(`notify-${delivery.notification?.id}-`)) {
    throw ApplicationFailure.nonRetryable("The notification was not sealed with this home's keys.");
  }
  const { deliver } = proxyActivities<NotifyActivities>({
    taskQueue: hostQueue(delivery.host),
    startToCloseTimeout: '2 minutes',
    heartbeatTimeout: '10s',
    retry: { initialInterval: '1s', backoffCoefficient: 2, maximumInterval: '5 minutes' },
  });
  await deliver(delivery);
}

/** Returns when Temporal has a delivery for each of the job's webhooks that wants this kind. */
export async function announce({ id: job, host, site }: JobSpec, notification: Notification): Promise<void> {
  const starts = (site.webhooks ?? []).map(async (webhook, index) => {
    if (!webhook.events.includes(notification.kind)) return;
    const delivery = { host, job, webhook, number: index + 1, notification };
    await activitiesOn(host).keepWebhookSecrets(delivery);
    await startChild(notify, { workflowId: deliveryId(delivery), args: [delivery], parentClosePolicy: 'ABANDON' });
  });
  await Promise.allSettled(starts);
}
