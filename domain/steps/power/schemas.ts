import { z } from 'zod';
import { flag } from '../../schema/fields.js';

export const powerSchemas = {
  start: z.strictObject({ kind: z.literal('start'), wait: flag.optional() }),
  stop: z.strictObject({ kind: z.literal('stop'), force: flag.optional() }),
  reboot: z.strictObject({ kind: z.literal('reboot'), mode: z.enum(['always', 'if_needed']).optional() }),
  pause: z.strictObject({ kind: z.literal('pause') }),
  resume: z.strictObject({ kind: z.literal('resume') }),
  reset: z.strictObject({ kind: z.literal('reset'), wait: flag.optional() }),
};
