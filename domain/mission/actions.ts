// The actions that missions and the mechanic add to the union.
import { z } from 'zod';
import { flag, integer, text } from '../fields.js';
import { mechanicSchemas } from '../mechanic/goal.js';
import { PLAN_LIMITS } from '../plan/plan.js';

export const missionSchemas = {
  /** What `parallel`, `matrix` and a step that becomes a child job are frozen as. The step holds the branches. */
  jobs: z.strictObject({
    kind: z.literal('jobs'),
    form: z.enum(['parallel', 'matrix', 'single']),
    title: text,
    fail_fast: flag.optional(),
    max_parallel: integer(1, PLAN_LIMITS.children).optional(),
  }),
  ...mechanicSchemas,
};

/** The engine makes these itself, and no plan can write them. */
export const INTERNAL_KINDS = ['jobs', 'vagrantfile'];
