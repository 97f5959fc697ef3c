// What a plan writes under `checkpoints`.
import { z } from 'zod';
import type { CheckpointPolicy } from '../plan/plan.js';
import { duration, flag, integer } from '../schema/fields.js';
import { milliseconds } from '../text/duration.js';

const KEPT = 10;

export const checkpointsSchema = z.preprocess(
  (value) => {
    const isOn = flag.safeParse(value).data;
    if (isOn !== undefined) return isOn ? {} : undefined;
    return typeof value === 'string' ? { every: value } : value;
  },
  z.strictObject({ every: duration.optional(), keep: integer(1, 100).optional() }).optional(),
);

export function policyOf(written: z.infer<typeof checkpointsSchema>): CheckpointPolicy | undefined {
  return written && { every_ms: milliseconds(written.every ?? '0'), keep: written.keep ?? KEPT };
}
