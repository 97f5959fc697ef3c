import type { Action, ActionOf } from './action.js';

/** A step that a model or an attached pilot works out. */
export function isGoal(action: Action): action is ActionOf<'pilot' | 'mechanic'> {
  return action.kind === 'pilot' || action.kind === 'mechanic';
}

/** Whether other steps may run while this one goes on. Input and power never overlap with anything. */
export function canBeLeft(action: Action): boolean {
  return action.kind === 'wait' || (action.kind === 'run' && !action.expect_reboot);
}
