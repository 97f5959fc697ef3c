// Looking under a guest's system: its processor, its memory, its packets and its sound.
import { z } from 'zod';
import { milliseconds, parseDuration } from './duration.js';
import { commandText, integer, timeLimit } from './fields.js';

export const DEBUG_LIMITS = { memoryBytes: 4096, captureMs: 10 * 60_000, captureBytes: 100 * 1024 * 1024 };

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

/** Sixteen bytes a line: the address, the bytes, and those that are printable. */
export function hexDump(address: bigint, bytes: Buffer): string {
  const lines = Array.from({ length: Math.ceil(bytes.length / 16) }, (_, line) => {
    const row = bytes.subarray(line * 16, line * 16 + 16);
    const place = (address + BigInt(line * 16)).toString(16).padStart(8, '0');
    const hex = row.toString('hex').replace(/..(?!$)/g, '$& ');
    return `${place}  ${hex.padEnd(47)}  ${row.toString('latin1').replace(/[^ -~]/g, '.')}`;
  });
  return lines.join('\n');
}
