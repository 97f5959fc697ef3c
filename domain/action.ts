// Everything that can be done to a machine. Plans and tools both build members of this one union.
import { z } from 'zod';
import { checkAction, commandOptions } from './check.js';
import { captureAction } from './debug.js';
import { commandText, duration, exitCodes, flag, identifier, text } from './fields.js';
import { guestAction } from './guest.js';
import { hostToolSchemas } from './host-tools/actions.js';
import { missionSchemas } from './mission/actions.js';
import { vmSchemas } from './vm/actions.js';
import { screenSchemas } from './screen/actions.js';
import { conditionFields, CONDITIONS, oneCondition } from './screen/fields.js';
import { pilotAction, toolAction } from './pilot/schemas.js';

const ending = {
  ok: exitCodes.optional().describe('Exit codes that count as success; by default 0'),
  save: identifier.optional(),
};

export const snapshotName = text
  .refine((name) => new TextEncoder().encode(name).length <= 100, 'is longer than 100 bytes.')
  .refine((name) => !/\p{Cc}/u.test(name), 'holds a line break or another control character. Remove it.');

const runAction = z
  .strictObject({
    kind: z.literal('run'),
    command: commandText,
    ...commandOptions,
    ...ending,
    background: flag.optional().describe('Start it and leave it running'),
    expect_reboot: flag.optional().describe('The command reboots the machine; wait until it is back'),
  })
  .superRefine((run, context) => {
    for (const key of ['save', 'ok', 'expect_reboot'].filter((name) => run.background && name in run)) {
      context.addIssue({
        code: 'custom',
        path: [key],
        message: 'cannot go with "background", which waits for no result.',
      });
    }
  });

export const actionSchemas = {
  start: z.strictObject({ kind: z.literal('start'), wait: flag.optional() }),
  stop: z.strictObject({ kind: z.literal('stop'), force: flag.optional() }),
  reboot: z.strictObject({ kind: z.literal('reboot'), mode: z.enum(['always', 'if_needed']).optional() }),
  snapshot: z.strictObject({ kind: z.literal('snapshot'), name: snapshotName, replace: flag.optional() }),
  restore: z.strictObject({ kind: z.literal('restore'), name: snapshotName }),
  run: runAction,
  host: z.strictObject({ kind: z.literal('host'), name: identifier, ...ending }),
  upload: z.strictObject({ kind: z.literal('upload'), from: text, to: text, elevated: flag.optional() }),
  download: z.strictObject({
    kind: z.literal('download'),
    from: text,
    optional: flag.optional(),
    elevated: flag.optional(),
  }),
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
  check: checkAction,
  ...screenSchemas,
  capture: captureAction,
  guest: guestAction,
  ...hostToolSchemas,
  ...vmSchemas,
  pilot: pilotAction,
  tool: toolAction,
  ...missionSchemas,
};

export type ActionKind = keyof typeof actionSchemas;
export type ActionOf<Kind extends ActionKind> = z.infer<(typeof actionSchemas)[Kind]>;
export type Action = { [Kind in ActionKind]: ActionOf<Kind> }[ActionKind];
