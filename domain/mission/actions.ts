// The actions that missions and the mechanic add to the union.
import { z } from 'zod';
import { flag, identifier, integer, oneOrMany, text } from '../fields.js';
import { vagrantName } from '../host-tools/settings.js';
import { goalText } from '../pilot/schemas.js';
import { PLAN_LIMITS } from '../plan/plan.js';

export const VAGRANTFILE_LENGTH = 64 * 1024;

export const missionSchemas = {
  /** What `parallel`, `matrix` and a step that becomes a child job are frozen as. The step holds the branches. */
  jobs: z.strictObject({
    kind: z.literal('jobs'),
    form: z.enum(['parallel', 'matrix', 'single']),
    title: text,
    fail_fast: flag.optional(),
    max_parallel: integer(1, PLAN_LIMITS.children).optional(),
  }),
  mechanic: z.strictObject({
    kind: z.literal('mechanic'),
    goal: goalText,
    folder: text.optional(),
    machines: oneOrMany(text).optional(),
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

/** The engine makes these itself, and no plan can write them. */
export const INTERNAL_KINDS = ['jobs', 'vagrantfile'];
