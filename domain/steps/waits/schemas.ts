import { z } from 'zod';
import { commandText, duration, text } from '../../schema/fields.js';
import { conditionFields, CONDITIONS, oneCondition } from '../../screen/fields.js';

export const waitSchemas = {
  wait: z
    .strictObject({
      kind: z.literal('wait'),
      for: duration.optional(),
      run: commandText.optional(),
      shell: z.enum(['ready']).optional(),
      ...conditionFields,
    })
    .superRefine(oneCondition(['for', 'run', 'shell', ...CONDITIONS])),
  confirm: z.strictObject({ kind: z.literal('confirm'), question: text.max(500) }),
};
