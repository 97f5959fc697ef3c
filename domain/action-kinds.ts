import type { Action, ActionOf } from './action.js';

/** A step that a model or an attached pilot works out. */
export function isGoal(action: Action): action is ActionOf<'pilot' | 'mechanic'> {
  return action.kind === 'pilot' || action.kind === 'mechanic';
}

/** Whether other steps may run while this one goes on. Input and power never overlap with anything. */
export function canBeLeft(action: Action): boolean {
  return action.kind === 'wait' || (action.kind === 'run' && !action.expect_reboot);
}

/** A check, a wait or a capture that runs a command in the guest, which may change it as any other command can. */
export function looksByCommand(action: Action): boolean {
  return 'run' in action && action.run !== undefined;
}
