// One try at taking a notification to a webhook, signed as Standard Webhooks describes.
import { createHmac } from 'node:crypto';
import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { codeOf, isKind, messageOf } from '../domain/errors.js';
import {
  bodyOf,
  deliveryId,
  type Delivery,
  type JobDelivery,
  type Notification,
  type NotificationEvent,
  type ScheduleDelivery,
  type Webhook,
} from '../domain/job/notification.js';
import { namesIn, renderTemplate } from '../domain/text/template.js';
import { abortAfter } from '../host/primitives/waiting.js';
import type { Home } from '../host/stores/home.js';
import { ScheduleBook } from '../host/stores/schedule-book.js';
import { SecretStore } from '../host/stores/secret-store.js';
import type { JobRuntime } from './job-runtime.js';
import type { JobRuntimes } from './job-runtimes.js';

export interface NotifyActivities {
  /** A job forgets the secrets that it was handed when it ends, so a delivery keeps a copy of those that it needs. */
  keepWebhookSecrets: (delivery: JobDelivery) => Promise<void>;
  /** Fails while another try could succeed. */
  deliver: (delivery: Delivery) => Promise<void>;
}

type Result = Pick<NotificationEvent, 'state' | 'reason'> & { after_ms?: number };

const ANSWER_MS = 20_000;
const GIVE_UP_MS = 24 * 3_600_000;
const LONGEST_ASKED_MS = 3_600_000;

export function createNotifyActivities(home: Home, jobs: JobRuntimes): NotifyActivities {
  const attempt = async (delivery: Delivery): Promise<Result | undefined> => {
    if ('schedule' in delivery) return deliverForSchedule(new ScheduleBook(home, delivery.schedule), delivery);
    return jobs.exists(delivery.job) ? jobs.use(delivery.job, (job) => deliverForJob(job, delivery)) : undefined;
  };
  return {
    // On a full disk the job's own copy has to do.
    keepWebhookSecrets: (delivery) =>
      jobs.use(delivery.job, (job) => keepSecrets(job, delivery)).catch(() => undefined),
    deliver: async (delivery) => {
      const result = await attempt(delivery);
      if (result?.state === 'retrying')
        throw ApplicationFailure.create({ message: result.reason, nextRetryDelay: result.after_ms });
      if ('job' in delivery) SecretStore.ofJob(home, deliveryId(delivery)).clear();
    },
  };
}

function keepSecrets({ home, spec, secrets }: JobRuntime, delivery: JobDelivery): void {
  const handed = namesIn(delivery.webhook, 'secrets').filter((name) => spec.site.secrets[name]?.from === 'handoff');
  for (const name of handed) SecretStore.ofJob(home, deliveryId(delivery)).set(name, secrets.reveal(name));
}

async function deliverForJob({ home, recorder, secrets }: JobRuntime, delivery: JobDelivery): Promise<Result> {
  const { notification, webhook } = delivery;
  const kept = SecretStore.ofJob(home, deliveryId(delivery));
  const idOf = (state: Result['state']): string => `notification/${notification.id}/${webhook.name}/${state}`;
  if (recorder.find(idOf('delivered'), 'notification')) return { state: 'delivered' };
  const reveal = (template: string): string =>
    renderTemplate(template, ({ name }) => kept.get(name) ?? secrets.reveal(name));
  const result = await post(secrets.masker.deep(notification), webhook, reveal);
  // It may be telling of a full disk, and must not be sent again for want of room to say that it was sent.
  await recorder.commit(idOf(result.state), eventOf(notification, webhook, result)).catch(() => undefined);
  return result;
}

async function deliverForSchedule(
  book: ScheduleBook,
  { notification, webhook: name }: ScheduleDelivery,
): Promise<Result | undefined> {
  const webhook = book.unseal('webhooks')?.find((each) => each.name === name);
  const last = book.noted('deliveries')?.[name];
  if (!webhook || (last?.notification === notification.id && last.state === 'delivered')) return undefined;
  const result = await post(notification, webhook, (value) => value);
  try {
    book.note('deliveries', { ...book.noted('deliveries'), [name]: eventOf(notification, webhook, result) });
  } catch {
    // As for a job: a full disk is no reason to send it again.
  }
  return result;
}

function eventOf({ id }: Notification, { name }: Webhook, { state, reason }: Result): NotificationEvent {
  return { type: 'notification', notification: id, webhook: name, state, reason };
}

async function post(
  notification: Notification,
  webhook: Webhook,
  reveal: (template: string) => string,
): Promise<Result> {
  const retryingUnlessLate = (): Result['state'] =>
    Date.now() - Date.parse(notification.at) > GIVE_UP_MS ? 'failed' : 'retrying';
  try {
    const body = bodyOf(notification);
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signature = webhook.secret && sign(reveal(webhook.secret).trim(), `${notification.id}.${timestamp}.${body}`);
    const response = await fetch(reveal(webhook.url).trim(), {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'webhook-id': notification.id,
        'webhook-timestamp': timestamp,
        ...(signature && { 'webhook-signature': signature }),
      },
      body,
      redirect: 'manual',
      signal: AbortSignal.any([Context.current().cancellationSignal, abortAfter(ANSWER_MS)]),
    });
    await response.body?.cancel();
    if (response.ok) return { state: 'delivered' };
    const asked = Number(response.headers.get('retry-after')) * 1000;
    const passes = response.status >= 500 || [408, 425, 429].includes(response.status);
    const reason = `It answered ${response.status}.`;
    const state = passes ? retryingUnlessLate() : 'failed';
    return { state, reason, after_ms: Math.min(asked, LONGEST_ASKED_MS) || undefined };
  } catch (error) {
    if (isKind(error, 'input')) return { state: 'failed', reason: 'Its address or its secret is no longer there.' };
    // The error's own words may hold the address.
    const cause =
      codeOf(error instanceof Error ? error.cause : undefined) ??
      (error instanceof Error ? error.name : messageOf(error));
    return { state: retryingUnlessLate(), reason: `It did not answer (${cause}).` };
  }
}

function sign(secret: string, content: string): string {
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
  return `v1,${createHmac('sha256', key).update(content).digest('base64')}`;
}
