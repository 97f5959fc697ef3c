// What a webhook is told. A new kind is a member of `Notification` and a line in `headlineOf`.
import { clip, oneLine, printable } from './text.js';

export const NOTIFICATION_KINDS = ['blocked'] as const;
export type NotificationKind = (typeof NOTIFICATION_KINDS)[number];

/** A webhook as a job freezes it. `url` and `secret` are templates that name secrets. */
export interface Webhook {
  name: string;
  url: string;
  secret?: string;
  events: NotificationKind[];
}

export interface Notification {
  /** The same at every try and for every webhook. */
  id: string;
  kind: 'blocked';
  at: string;
  data: { job_id: string; project: string; name: string; scope: string; blocked_by: string; cause?: string };
}

/** The input of the workflow that takes one notification to one webhook. */
export interface Delivery {
  host: string;
  /** The job whose secrets the webhook names, and whose black box records the result. */
  job: string;
  webhook: Webhook;
  notification: Notification;
}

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

function headlineOf({ data: { job_id, scope, blocked_by } }: Notification): string {
  return `Checkride job ${job_id} is BLOCKED: ${quote(scope)}\n${quote(blocked_by)}\nLook at it with \`checkride inspect ${job_id}\``;
}

/** A guest's text must not become a mention or a link, in Slack or in those that copy its format. */
function quote(text: string): string {
  return clip(oneLine(printable(text)), 1000)
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/@(?=channel|here|everyone|all)/gi, '@\u200b');
}
