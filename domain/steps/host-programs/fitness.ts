import type { MachineSpec } from '../../machine/machine.js';
import type { Action } from '../index.js';

export function unfitnessForHostProgram(
  action: Action,
  { name, vagrant, protected: isProtected }: MachineSpec,
): string | undefined {
  if (action.kind === 'vagrant' && !vagrant)
    return `"${name}" is not a Vagrant machine. Give its entry in checkride.yaml "vagrant: { dir, name }".`;
  if (action.kind === 'vagrant' && action.command === 'destroy' && isProtected)
    return `"${name}" is protected, so it is never destroyed. Remove the step, or "protected" from its entry.`;
  return vagrant && (action.kind === 'create' || action.kind === 'delete')
    ? `"${name}" belongs to Vagrant. Use "vagrant: ${action.kind === 'create' ? 'up' : 'destroy'}".`
    : undefined;
}
