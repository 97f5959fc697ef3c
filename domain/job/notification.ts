// What a webhook is told. A new kind is a member of `Notification` and a line in `headlineOf`.
import { clip, oneLine, plural, printable } from '../text/format.js';

export const NOTIFICATION_KINDS = ['blocked', 'verdict', 'missed'] as const;
export type NotificationKind = (typeof NOTIFICATION_KINDS)[number];

/** A webhook as a job freezes it. `url` and `secret` are templates that name secrets. */
export interface Webhook {
  name: string;
  url: string;
  secret?: string;
  events: NotificationKind[];
}

interface OfSchedule {
  schedule: string;
  project: string;
}

/** `id` is the same at every try and for every webhook. */
export type Notification = { id: string; at: string } & (
  | {
      kind: 'blocked';
      data: {
        job_id: string;
        project: string;
        name: string;
        scope: string;
        blocked_by: string;
        question_id?: string;
        cause?: string;
        schedule?: string;
      };
    }
  | {
      kind: 'verdict';
      data: OfSchedule & {
        job_id?: string;
        due: string;
        status: 'SUCCESS' | 'FAILED';
        previous: 'SUCCESS' | 'FAILED' | null;
        outcome: string;
        flaky: boolean;
      };
    }
  | { kind: 'missed'; data: OfSchedule & { count: number; reason: string } }
);

export interface JobDelivery {
  host: string;
  /** The job whose secrets the webhook names, and whose black box records the result. */
  job: string;
  webhook: Webhook;
  number: number;
  notification: Notification;
}

/** `number` is the webhook's place in the settings. Its name is the user's text, which no id may hold. */
export function deliveryId({ notification, number }: JobDelivery): string {
  return `notify-${notification.id}-${number}`;
}

/** A schedule keeps its own webhooks, so this one is only named. */
export type ScheduleDelivery = Pick<JobDelivery, 'host' | 'notification'> & { schedule: string; webhook: string };

/** The input of the workflow that takes one notification to one webhook. */
export type Delivery = JobDelivery | ScheduleDelivery;

export type NotificationEvent = {
  type: 'notification';
  notification: string;
  webhook: string;
  state: 'delivered' | 'retrying' | 'failed';
  reason?: string;
};

export function describeDelivery({ webhook, state, reason }: NotificationEvent): string {
  if (state === 'delivered') return `The webhook ${webhook} was notified.`;
  const sequel = state === 'retrying' ? 'It is tried again for a day.' : 'Check it under "notify" in checkride.yaml.';
  return `The webhook ${webhook} did not take a notification. ${reason} ${sequel}`;
}

/** Slack shows `text`. The other fields are those of Standard Webhooks. */
export function bodyOf(notification: Notification): string {
  const { id, kind, at, data } = notification;
  return JSON.stringify({ text: headlineOf(notification), type: kind, id, timestamp: at, data });
}

function headlineOf({ kind, data }: Notification): string {
  if (kind === 'missed')
    return `Checkride schedule ${quote(data.schedule)} missed ${plural(data.count, 'run')}.\n${quote(data.reason)}`;
  const look = data.job_id === undefined ? '' : `\nLook at it with \`checkride inspect ${data.job_id}\``;
  if (kind === 'blocked')
    return `Checkride job ${data.job_id} is BLOCKED: ${quote(data.scope)}\n${quote(data.blocked_by)}${look}`;
  const change = data.previous === null ? `began with ${data.status}` : `went from ${data.previous} to ${data.status}`;
  return `Checkride schedule ${quote(data.schedule)} ${change}.\n${quote(data.outcome)}${look}`;
}

/** A guest's text must not become a mention or a link, in Slack or in those that copy its format. */
function quote(text: string): string {
  return clip(oneLine(printable(text)), 1000)
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/@(?=channel|here|everyone|all)/gi, '@\u200b');
}
