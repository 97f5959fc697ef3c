// The steps that a model, child jobs or a side-car server carry out.
import { z } from 'zod';
import { goalText } from '../../pilot/schemas.js';
import { PLAN_LIMITS } from '../../plan/limits.js';
import { isMapping } from '../../schema/document.js';
import { flag, identifier, integer, oneOrMany, text } from '../../schema/fields.js';
import { vagrantName } from '../../settings/host-programs.js';
import { loginFields } from '../../settings/login.js';
import { createFields } from '../machines/schemas.js';

/** A job freezes its machines when it starts, so where one will run and how to log in to it cannot be left to a model. */
const newMachine = z.strictObject({ hypervisor: createFields.hypervisor, clone: createFields.clone, ...loginFields });

/** A name, a list of names, or names that each have their fields. */
function asMapping(written: unknown): unknown {
  if (isMapping(written)) return Object.fromEntries(Object.entries(written).map(([name, how]) => [name, how ?? {}]));
  const names = [written].flat();
  return names.every((name) => typeof name === 'string')
    ? Object.fromEntries(names.map((name) => [name, {}]))
    : written;
}

const pilotAction = z.strictObject({
  kind: z.literal('pilot'),
  goal: goalText,
  files: oneOrMany(text).optional(),
  secrets: z.array(identifier).optional(),
  attached: flag.optional(),
});

const toolAction = z.strictObject({
  kind: z.literal('tool'),
  server: identifier,
  call: text,
  // As JSON text, because a plan's scalars are all read as text and a server's schema wants real numbers.
  input: text.refine(isJsonObject, 'must be a JSON object in quotes, such as \'{"id": 7}\'.').optional(),
});

function isJsonObject(value: string): boolean {
  try {
    return JSON.parse(value) instanceof Object && value.trimStart().startsWith('{');
  } catch {
    return false;
  }
}

export const goalSchemas = {
  pilot: pilotAction,
  tool: toolAction,
  mechanic: z.strictObject({
    kind: z.literal('mechanic'),
    goal: goalText,
    folder: text.optional(),
    machines: oneOrMany(text).optional(),
    creates: z.preprocess(asMapping, z.record(text, newMachine)).optional(),
    defines: oneOrMany(vagrantName).optional(),
    builds: oneOrMany(identifier).optional(),
    stacks: oneOrMany(identifier).optional(),
  }),
  /** What `parallel`, `matrix` and a step that becomes a child job are frozen as. The step holds the branches. */
  jobs: z.strictObject({
    kind: z.literal('jobs'),
    form: z.enum(['parallel', 'matrix', 'single']),
    title: text,
    fail_fast: flag.optional(),
    max_parallel: integer(1, PLAN_LIMITS.children).optional(),
  }),
};
