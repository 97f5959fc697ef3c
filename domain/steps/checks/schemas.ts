import { z } from 'zod';
import { messageOf } from '../../errors.js';
import { commandText, duration, exactlyOne, exitCodes, integer, oneOrMany, text } from '../../schema/fields.js';
import { sight } from '../../screen/fields.js';
import { commandOptions } from '../commands/schemas.js';
import { matchesAnything } from './cannot-fail.js';

const pattern = text.superRefine((value, context) => {
  try {
    new RegExp(value, 'm');
    if (value.trim() !== '' && matchesAnything(value))
      context.addIssue('matches every output, so the check could not fail. Make it require some text.');
  } catch (error) {
    context.addIssue(`is not a JavaScript regular expression (${messageOf(error)}).`);
  }
});

const expectations = {
  equals: z.string().optional(),
  contains: oneOrMany(text).optional(),
  not_contains: oneOrMany(text).optional(),
  words: oneOrMany(text).optional(),
  matches: pattern.optional(),
};

/** Each kind of check is written as a key of its name, with the fields that go with it. */
const kinds = {
  run: { run: commandText.optional(), ...commandOptions, ...expectations, exit: exitCodes.optional() },
  http: {
    http: text.regex(/^(https?:\/\/|\{\{)/i, 'must start with http:// or https://.').optional(),
    ...expectations,
    status: oneOrMany(integer(100, 599)).optional(),
  },
  screen: { screen: sight.optional() },
};
const fields = { ...kinds.run, ...kinds.http, ...kinds.screen };

export const checkSchemas = {
  check: z
    .strictObject({ kind: z.literal('check'), name: text.max(200).optional(), ...fields, within: duration.optional() })
    .superRefine(exactlyOne(Object.keys(kinds)))
    .superRefine((check, context) => {
      const own = Object.entries(kinds).flatMap(([kind, its]) => (kind in check ? Object.keys(its) : []));
      for (const key of Object.keys(check).filter((name) => name in fields && own.length > 0 && !own.includes(name))) {
        context.addIssue({ code: 'custom', path: [key], message: 'does not apply to this kind of check. Remove it.' });
      }
    }),
};

export type Check = z.infer<typeof checkSchemas.check>;
export type CheckKind = keyof typeof kinds;
export type CheckOf<Kind extends CheckKind> = Check & Required<Pick<Check, Kind>>;

export interface CheckResult {
  name: string;
  passed: boolean;
  expected: string;
  actual: string;
}
