import { MANAGING, MINUTE, ON_HOST, type TraitsOf } from '../trait-types.js';
import type { goalSchemas } from './schemas.js';

const detail = ({ goal }: { goal: string }): string => goal;
const GOAL = { ...MANAGING, primary: 'goal', timeout: undefined, detail, power: 'leaves it' } as const;

export const GOAL_TRAITS: TraitsOf<typeof goalSchemas> = {
  pilot: { ...GOAL, needs: 'machine', part: 'work' },
  mechanic: { ...GOAL, needs: undefined },
  tool: { ...ON_HOST, timeout: 5 * MINUTE, detail: ({ call, server }) => `${call} of ${server}`, move: 'command' },
  jobs: { ...ON_HOST, isInternal: true, writesHostFiles: false },
};
