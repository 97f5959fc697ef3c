import { z } from 'zod';
import { matchesAnything } from './cannot-fail.js';
import { messageOf } from './errors.js';
import { commandText, duration, environment, exactlyOne, exitCodes, flag, integer, oneOrMany, text } from './fields.js';
import { sight } from './screen/fields.js';

/** How a command is run, wherever one can be written. */
export const commandOptions = {
  env: environment.optional().describe('Environment variables'),
  cwd: text.optional().describe('Working folder; by default the home folder'),
  shell: text.optional().describe('Interpreter; by default bash (or sh), and on Windows powershell (or pwsh, cmd)'),
  elevated: flag.optional().describe('Run as root through sudo, or as an administrator'),
  desktop: flag.optional().describe("Windows: run in the logged-on user's session"),
};

const pattern = text.superRefine((value, context) => {
  try {
    new RegExp(value, 'm');
    if (value.trim() !== '' && matchesAnything(value))
      context.addIssue('matches every output, so the check could not fail. Make it require some text.');
  } catch (error) {
    context.addIssue(`is not a JavaScript regular expression (${messageOf(error)}).`);
  }
});

export const checkAction = z
  .strictObject({
    kind: z.literal('check'),
    name: text.max(200).optional(),
    run: commandText.optional(),
    http: text.regex(/^(https?:\/\/|\{\{)/i, 'must start with http:// or https://.').optional(),
    screen: sight.optional(),
    ...commandOptions,
    equals: z.string().optional(),
    contains: oneOrMany(text).optional(),
    not_contains: oneOrMany(text).optional(),
    words: oneOrMany(text).optional(),
    matches: pattern.optional(),
    exit: exitCodes.optional(),
    status: oneOrMany(integer(100, 599)).optional(),
    within: duration.optional(),
  })
  .superRefine(exactlyOne(['run', 'http', 'screen']))
  .superRefine((check, context) => {
    const misplaced = check.run === undefined ? ['exit', ...Object.keys(commandOptions)] : [];
    if (check.http === undefined) misplaced.push('status');
    if (check.screen) misplaced.push('equals', 'contains', 'not_contains', 'words', 'matches');
    for (const key of misplaced.filter((name) => name in check)) {
      context.addIssue({ code: 'custom', path: [key], message: 'does not apply to this kind of check. Remove it.' });
    }
  });

export type Check = z.infer<typeof checkAction>;

export interface CheckResult {
  name: string;
  passed: boolean;
  expected: string;
  actual: string;
}
