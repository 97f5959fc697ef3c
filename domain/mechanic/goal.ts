// What people write about a mechanic's goal: what it is to build, and what it may use.
import { z } from 'zod';
import { isMapping } from '../document.js';
import { identifier, oneOrMany, text } from '../fields.js';
import { vagrantName } from '../host-tools/settings.js';
import { goalText } from '../pilot/schemas.js';
import { loginFields } from '../settings.js';
import { createFields } from '../vm/actions.js';

export const VAGRANTFILE_LENGTH = 64 * 1024;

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

export const mechanicSchemas = {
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
  vagrantfile: z.strictObject({
    kind: z.literal('vagrantfile'),
    dir: text,
    content: text.max(VAGRANTFILE_LENGTH).optional(),
  }),
};
