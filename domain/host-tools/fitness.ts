import type { Need } from '../action-traits.js';
import type { Action } from '../action.js';
import type { MachineSpec } from '../machine.js';

export function unfitnessForHostTools(
  action: Action,
  need: Need | undefined,
  machine: MachineSpec,
): string | undefined {
  const { name } = machine;
  if (action.kind === 'vagrant' && !machine.vagrant)
    return `"${name}" is not a Vagrant machine. Give its entry in checkride.yaml "vagrant: { dir, name }".`;
  if (action.kind === 'vagrant' && action.command === 'destroy' && machine.protected)
    return `"${name}" is protected, so it is never destroyed. Remove the step, or "protected" from its entry.`;
  if (machine.driver?.kind !== 'podman') return undefined;
  if (action.kind === 'reboot') return `"${name}" is a container, which cannot reboot. Use "stop" and "start".`;
  return need === 'driver' && action.kind !== 'stop'
    ? `"${action.kind}" needs a hypervisor, and "${name}" is a container. Remove the step.`
    : undefined;
}
