import { badInput } from '../../../domain/errors.js';
import { tool } from './tool.js';

/** These are many steps, which the workflow asks for one by one. */
const manySteps = (): never => {
  throw badInput('A goal or a mission cannot be called from inside a step. Start it as a job.');
};

export const GOAL_PERFORMERS = { pilot: manySteps, mechanic: manySteps, jobs: manySteps, tool };
