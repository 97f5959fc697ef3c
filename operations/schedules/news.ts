// Tells a schedule's webhooks of a changed verdict and of missed runs.
import { milliseconds } from '../../domain/text/duration.js';
import { isKind } from '../../domain/errors.js';
import type { Notification } from '../../domain/job/notification.js';
import type { Run, Schedule } from '../../domain/schedule/schedule.js';
import { plural } from '../../domain/text/format.js';
import { sha256 } from '../../host/primitives/files.js';
import type { Home } from '../../host/stores/home.js';
import { ScheduleBook } from '../../host/stores/schedule-book.js';
import type { ScheduleClient } from '../../temporal/schedule-client.js';
import { sessionOf, webhooksOf } from './prepare.js';

/** Safe to repeat: a delivery's id comes from the run. */
export async function announce(home: Home, client: ScheduleClient, schedule: Schedule, run: Run): Promise<void> {
  const notification = notificationOf(schedule, run);
  const book = new ScheduleBook(home, schedule.id);
  if (!notification) return;
  refreshWebhooks(home, schedule);
  for (const { name, events } of book.unseal('webhooks') ?? []) {
    if (!events.includes(notification.kind)) continue;
    const delivery = { host: home.hostId, schedule: schedule.id, webhook: name, notification };
    await client.startDelivery(`notify-${notification.id}-${sha256(`${schedule.id} ${name}`).slice(0, 8)}`, delivery);
  }
}

/** Settings that no longer load leave the webhooks as they last were, so that the fault itself can be told. */
export function refreshWebhooks(home: Home, schedule: Schedule): void {
  try {
    new ScheduleBook(home, schedule.id).seal('webhooks', webhooksOf(sessionOf(home, schedule)));
  } catch (error) {
    if (!isKind(error, 'input')) throw error;
  }
}

/** Temporal starts nothing for a time outside the catch-up window. It only counts it. */
export async function noticeMissed(home: Home, client: ScheduleClient, schedule: Schedule): Promise<void> {
  const book = new ScheduleBook(home, schedule.id);
  const state = await client.describe(schedule.id);
  const noted = book.noted('missed');
  const missed = state ? state.missed - (noted?.since === state.created_at ? noted.count : 0) : 0;
  if (!state || missed <= 0) return;
  const tag = `missed-${state.created_at}-${state.missed}`;
  // They were due before the window began, and so before any run that was made up.
  const due = new Date(Date.now() - milliseconds(schedule.timing.catch_up)).toISOString();
  const outcome = `${plural(missed, 'due time')} passed while the engine was down or the host slept, for longer than the catch-up window of ${schedule.timing.catch_up}.`;
  const run: Run = book.runs().find(({ id }) => id.endsWith(tag)) ?? {
    ...{ v: 1, id: `${due.replace(/\D/g, '')}-${tag}`, due },
    ...{ status: 'MISSED', outcome, missed, ended_at: new Date().toISOString() },
  };
  book.record(run);
  await announce(home, client, schedule, run);
  book.note('missed', { since: state.created_at, count: state.missed });
}

function notificationOf({ id: schedule, name, project }: Schedule, run: Run): Notification | undefined {
  const { status, outcome, job_id, due, missed = 1, changed_from, flaky = false } = run;
  const envelope = { id: `${schedule}-${sha256(run.id).slice(0, 12)}`, at: run.ended_at ?? due };
  const subject = { schedule: name, project };
  if (status === 'MISSED') return { ...envelope, kind: 'missed', data: { ...subject, count: missed, reason: outcome } };
  if (changed_from === undefined || (status !== 'SUCCESS' && status !== 'FAILED')) return undefined;
  return {
    ...envelope,
    kind: 'verdict',
    data: { ...subject, job_id, due, status, previous: changed_from, outcome, flaky },
  };
}
