// One try at taking a notification to a webhook, signed as Standard Webhooks describes.
import { createHmac } from 'node:crypto';
import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { codeOf, isKind, messageOf } from '../domain/errors.js';
import { bodyOf, type Delivery, type NotificationEvent } from '../domain/notification.js';
import { renderTemplate } from '../domain/template.js';
import type { JobRuntime, JobRuntimes } from './job-runtime.js';

export interface NotifyActivities {
  /** Fails while another try could succeed. */
  deliver: (delivery: Delivery) => Promise<void>;
}

type Result = Pick<NotificationEvent, 'state' | 'reason'> & { after_ms?: number };

const ANSWER_MS = 20_000;
const GIVE_UP_MS = 24 * 3_600_000;
const LONGEST_ASKED_MS = 3_600_000;

export function createNotifyActivities(jobs: JobRuntimes): NotifyActivities {
  return {
    deliver: async (delivery) => {
      if (!jobs.exists(delivery.job)) return;
      const { state, reason, after_ms } = await jobs.use(delivery.job, (job) => deliver(job, delivery));
      if (state === 'retrying') throw ApplicationFailure.create({ message: reason, nextRetryDelay: after_ms });
    },
  };
}

async function deliver(job: JobRuntime, delivery: Delivery): Promise<Result> {
  const { notification, webhook } = delivery;
  const idOf = (state: Result['state']): string => `notification/${notification.id}/${webhook.name}/${state}`;
  if (job.recorder.find(idOf('delivered'), 'notification')) return { state: 'delivered' };
  const result = await post(job, delivery);
  if (result.state === 'retrying' && Date.now() - Date.parse(notification.at) > GIVE_UP_MS) result.state = 'failed';
  const { state, reason } = result;
  const event = { type: 'notification', notification: notification.id, webhook: webhook.name, state, reason } as const;
  // It may be telling of a full disk, and must not be sent again for want of room to say that it was sent.
  await job.recorder.commit(idOf(state), event).catch(() => undefined);
  return result;
}

async function post({ secrets }: JobRuntime, { notification, webhook }: Delivery): Promise<Result> {
  const reveal = (template: string): string => renderTemplate(template, ({ name }) => secrets.reveal(name)).trim();
  try {
    const body = bodyOf(secrets.masker.deep(notification));
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signature = webhook.secret && sign(reveal(webhook.secret), `${notification.id}.${timestamp}.${body}`);
    const response = await fetch(reveal(webhook.url), {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'webhook-id': notification.id,
        'webhook-timestamp': timestamp,
        ...(signature && { 'webhook-signature': signature }),
      },
      body,
      redirect: 'manual',
      signal: AbortSignal.any([Context.current().cancellationSignal, AbortSignal.timeout(ANSWER_MS)]),
    });
    await response.body?.cancel();
    if (response.ok) return { state: 'delivered' };
    const asked = Number(response.headers.get('retry-after')) * 1000;
    const passes = response.status >= 500 || [408, 425, 429].includes(response.status);
    const reason = `It answered ${response.status}.`;
    return { state: passes ? 'retrying' : 'failed', reason, after_ms: Math.min(asked, LONGEST_ASKED_MS) || undefined };
  } catch (error) {
    if (isKind(error, 'input')) return { state: 'failed', reason: 'Its address or its secret is no longer there.' };
    // The error's own words may hold the address.
    const cause =
      codeOf(error instanceof Error ? error.cause : undefined) ??
      (error instanceof Error ? error.name : messageOf(error));
    return { state: 'retrying', reason: `It did not answer (${cause}).` };
  }
}

function sign(secret: string, content: string): string {
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
  return `v1,${createHmac('sha256', key).update(content).digest('base64')}`;
}
