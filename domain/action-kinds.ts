import type { Action } from './action.js';

/** Whether other steps may run while this one goes on. Input and power never overlap with anything. */
export function canBeLeft(action: Action): boolean {
  return action.kind === 'wait' || (action.kind === 'run' && !action.expect_reboot);
}
