import { z } from 'zod';
import { flag, text } from '../../schema/fields.js';

export const fileSchemas = {
  upload: z.strictObject({ kind: z.literal('upload'), from: text, to: text, elevated: flag.optional() }),
  download: z.strictObject({
    kind: z.literal('download'),
    from: text,
    optional: flag.optional(),
    elevated: flag.optional(),
  }),
};
