import { z } from 'zod';
import { flag, text } from '../../schema/fields.js';

export const snapshotName = text
  .refine((name) => new TextEncoder().encode(name).length <= 100, 'is longer than 100 bytes.')
  .refine((name) => !/\p{Cc}/u.test(name), 'holds a line break or another control character. Remove it.');

export const snapshotSchemas = {
  snapshot: z.strictObject({ kind: z.literal('snapshot'), name: snapshotName, replace: flag.optional() }),
  restore: z.strictObject({ kind: z.literal('restore'), name: snapshotName }),
  delete_snapshot: z.strictObject({ kind: z.literal('delete_snapshot'), name: text.max(100) }),
};
