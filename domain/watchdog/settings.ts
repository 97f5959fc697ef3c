// The `watchdog:` key of a plan.
import { z } from 'zod';
import { milliseconds } from '../text/duration.js';
import { flag, integer, oneOrMany, timeLimit } from '../schema/fields.js';
import { CAUSES, type Cause } from './alarms.js';

// A job cannot go on without its black box, so that cause cannot be ignored.
const IGNORABLE = Object.keys(CAUSES).filter((cause) => cause !== 'host_disk_full') as Cause[];

/** `watchdog: off` is short for `{ enabled: false }`. */
export const watchdogSchema = z.preprocess(
  (value) => (flag.safeParse(value).success ? { enabled: value } : (value ?? {})),
  z.strictObject({
    enabled: flag.optional(),
    stall: timeLimit.optional(),
    confirm: timeLimit.optional(),
    grace: timeLimit.optional(),
    repeats: integer(2, 25).optional(),
    ignore: oneOrMany(z.enum(IGNORABLE)).optional(),
  }),
);

export type WatchdogSettings = z.infer<typeof watchdogSchema>;

export interface Thresholds {
  /** With no sign of life for this long, a step has stalled. */
  stallMs: number;
  /** How long a fault that has a name must last. */
  confirmMs: number;
  /** How long a pilot that was nudged has to deal with it. */
  graceMs: number;
  repeats: number;
  /** The pause between two looks. */
  tickMs: number;
}

const SHORTEST_TICK_MS = 250;

export function thresholdsOf({
  stall = '15m',
  confirm = '1m',
  grace = '2m',
  repeats = 6,
}: WatchdogSettings): Thresholds {
  const stallMs = milliseconds(stall);
  const confirmMs = Math.min(stallMs, milliseconds(confirm));
  return {
    stallMs,
    confirmMs,
    graceMs: milliseconds(grace),
    repeats,
    tickMs: Math.max(SHORTEST_TICK_MS, confirmMs / 4),
  };
}
