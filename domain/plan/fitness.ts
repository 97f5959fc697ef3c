import { needOf } from '../action-traits.js';
import type { Action } from '../action.js';
import type { MachineSpec } from '../machine.js';

/** Why this machine can never do this action, if it cannot. */
export function unfitness(action: Action, machine: MachineSpec): string | undefined {
  const need = needOf(action);
  if (need === 'shell' && !machine.shell) {
    return `"${action.kind}" needs a shell, and "${machine.name}" has none. Add "ssh:" to its entry in checkride.yaml.`;
  }
  if (need === 'driver' && !machine.driver) {
    return `"${action.kind}" needs a hypervisor, and "${machine.name}" has only a shell. Remove the step, or add "virtualbox:" or "qemu:" to its entry.`;
  }
  if (machine.protected && action.kind === 'restore') {
    return `"${machine.name}" is protected, so it is never restored. Remove the step, or "protected" from its entry.`;
  }
  return undefined;
}
