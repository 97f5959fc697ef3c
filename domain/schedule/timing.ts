// Cron expressions and time zones, where Temporal's reading differs from what people expect.
import { z } from 'zod';
import { clip } from '../text/format.js';
import type { Timing } from './schedule.js';

const SHORTHANDS = ['@hourly', '@daily', '@weekly', '@monthly', '@yearly'];
const [HOUR_MS, DAY_MS] = [3_600_000, 86_400_000];
// One that runs in more hours of the day than this hardly notices the loss of one.
const FEW_HOURS = 4;

export const cronField = z
  .string()
  .max(200)
  .transform((cron) => cron.trim().replace(/\s+/g, ' '))
  .refine(
    // Of six fields, some programs read the first as seconds and Temporal reads the last as a year.
    (cron) => SHORTHANDS.includes(cron) || (/^[\w*/,? -]+$/.test(cron) && [5, 7].includes(cron.split(' ').length)),
    'must have five fields (minute, hour, day, month, weekday) in quotes, such as "30 3 * * *", or be one like @daily.',
  );

export const timezoneField = z.string().superRefine((zone, context) => {
  if (canonicalZone(zone) === undefined)
    context.addIssue(`is "${clip(zone, 60)}", which is not a time zone. Use an IANA name, such as Europe/Berlin.`);
});

/** The server's names are case-sensitive. */
export function canonicalZone(zone: string | undefined): string | undefined {
  try {
    const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions();
    if (!/^[A-Z]/.test(timeZone ?? '') || timeZone === 'Etc/Unknown') return undefined;
    // Intl also turns present names into old ones, such as Asia/Calcutta, which not every host still knows.
    return zone !== undefined && /^[A-Z][a-z]+\/[A-Z][a-z]/.test(zone) && timeZone.toLowerCase() !== zone.toLowerCase()
      ? zone
      : timeZone;
  } catch {
    return undefined;
  }
}

/** Given both a day and a weekday, cron runs on either and Temporal only when both match. Two expressions mend that. */
export function expressionsOf(cron: string): string[] {
  const fields = cron.split(' ');
  const [day, weekday] = fields.length === 7 ? [3, 5] : [2, 4];
  if ([day, weekday].some((index) => /^[*?]/.test(fields[index] ?? '*'))) return [cron];
  return [day, weekday].map((index) => fields.with(index, '*').join(' '));
}

export function describeTiming({ cron, every, timezone }: Timing): string {
  return cron === undefined ? `every ${every}` : `${cron} (${timezone})`;
}

/** As in `2027-03-14T03:30:00-04:00`. */
export function localTime(at: number, timeZone: string): string {
  const offset = offsetAt(at, timeZone);
  const hours = new Date(Math.abs(offset)).toISOString().slice(11, 16);
  return `${new Date(at + offset).toISOString().slice(0, 19)}${offset < 0 ? '-' : '+'}${hours}`;
}

/** Warns of the clock changes of the coming year that fall into an hour in which the schedule runs. */
export function clockChangeNotes({ cron, timezone }: Timing, times: number[], now: number): string[] {
  const hours = new Set(times.map((at) => localTime(at, timezone).slice(11, 13)));
  if (cron === undefined || hours.size > FEW_HOURS) return [];
  return changesAfter(now, timezone).flatMap((at) => {
    const [before, after] = [offsetAt(at - 1, timezone), offsetAt(at, timezone)];
    const [from = '', to = ''] = [before, after]
      .sort((a, b) => a - b)
      .map((offset) => new Date(at + offset).toISOString());
    if (!hours.has(from.slice(11, 13))) return [];
    const [change, effect] = after > before ? ['skip', 'does not happen'] : ['repeat', 'happens twice'];
    return `On ${from.slice(0, 10)} the clocks in ${timezone} ${change} ${from.slice(11, 16)} to ${to.slice(11, 16)}, and a run that is due then ${effect}. Another hour, or the zone UTC, avoids that.`;
  });
}

function changesAfter(now: number, zone: string): number[] {
  const changes: number[] = [];
  const [week, quarter] = [7 * DAY_MS, HOUR_MS / 4];
  for (let start = now - (now % HOUR_MS); start < now + 365 * DAY_MS; start += week) {
    const offset = offsetAt(start, zone);
    if (offset === offsetAt(start + week, zone)) continue;
    let at = start;
    while (offsetAt(at, zone) === offset) at += quarter;
    changes.push(at);
  }
  return changes;
}

const formats = new Map<string, Intl.DateTimeFormat>();

function offsetAt(at: number, timeZone: string): number {
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  formats.set(timeZone, format);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(at)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}
