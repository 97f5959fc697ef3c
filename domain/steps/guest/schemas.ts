import { z } from 'zod';
import { DEBUG_LIMITS } from '../../machine/debug.js';
import { guestChanges } from '../../machine/guest.js';
import { commandText, exactlyOne, integer, timeLimit } from '../../schema/fields.js';
import { milliseconds, parseDuration } from '../../text/duration.js';

export const captureFields = {
  for: timeLimit
    .refine((time) => (parseDuration(time) ?? 0) <= DEBUG_LIMITS.captureMs, 'is past the limit of 10m.')
    .optional()
    .describe('How long; by default 10s'),
  run: commandText.optional().describe('Capture while this command runs in the guest, instead of for a time'),
};

export const captureAction = z
  .strictObject({
    kind: z.literal('capture'),
    of: z.enum(['network', 'audio']),
    adapter: integer(1, 8).optional().describe('Which network card; by default the first'),
    ...captureFields,
  })
  .superRefine((capture, context) => {
    if (capture.for !== undefined && capture.run !== undefined) context.addIssue('has for and run. Keep one of them.');
    if (capture.of === 'audio' && capture.adapter !== undefined)
      context.addIssue({ code: 'custom', path: ['adapter'], message: 'goes only with "network". Remove it.' });
  });

export type CaptureAction = z.infer<typeof captureAction>;

export function captureTime(capture: CaptureAction): number {
  return milliseconds(capture.for ?? '10s');
}

const guestAction = z
  .strictObject({
    kind: z.literal('guest'),
    focus: z.strictObject(guestChanges.focus).optional(),
    registry_write: z.strictObject(guestChanges.registry_write).optional(),
    file_write: z.strictObject(guestChanges.file_write).optional(),
    file_mkdir: z.strictObject(guestChanges.file_mkdir).optional(),
    file_delete: z.strictObject(guestChanges.file_delete).optional(),
  })
  .superRefine(exactlyOne(Object.keys(guestChanges)));

export type GuestAction = z.infer<typeof guestAction>;

export const guestSchemas = { capture: captureAction, guest: guestAction };
