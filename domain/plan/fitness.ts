import { needOf, scriptOf } from '../action-traits.js';
import type { Action } from '../action.js';
import { messageOf } from '../errors.js';
import { unfitnessForHostTools } from '../host-tools/fitness.js';
import type { MachineSpec } from '../machine.js';
import { writePowerShellScript } from '../powershell-script.js';
import { parseTemplate } from '../template.js';
import { unfitnessForVm } from '../vm/traits.js';
import { windowsInterpreter } from '../windows.js';

/** Why this machine can never do this action, if it cannot. */
export function unfitness(action: Action, machine: MachineSpec): string | undefined {
  const need = needOf(action);
  const forHostTools = unfitnessForHostTools(action, need, machine);
  if (forHostTools) return forHostTools;
  if ((need === 'shell' || (need && scriptOf(action) !== undefined)) && !machine.shell) {
    return `"${action.kind}" needs a shell, and "${machine.name}" has none. Add "ssh:" or "winrm:" to its entry in checkride.yaml.`;
  }
  if (need === 'driver' && !machine.driver) {
    return `"${action.kind}" needs a hypervisor, and "${machine.name}" has only a shell. Remove the step, or add "virtualbox:" or "qemu:" to its entry.`;
  }
  if (machine.protected && action.kind === 'restore') {
    return `"${machine.name}" is protected, so it is never restored. Remove the step, or "protected" from its entry.`;
  }
  const forVm = unfitnessForVm(action, machine);
  if (forVm) return forVm;
  return machine.shell?.os === 'windows' ? unfitnessForWindows(action) : unfitnessForPosix(action, machine);
}

function unfitnessForWindows(action: Action): string | undefined {
  try {
    const parts = parseTemplate(scriptOf(action) ?? '').map((part) =>
      typeof part === 'string' ? part : { variable: part.name },
    );
    if (windowsInterpreter('shell' in action && action.kind !== 'wait' ? action.shell : undefined) !== 'cmd')
      writePowerShellScript(parts);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function unfitnessForPosix(action: Action, { name }: MachineSpec): string | undefined {
  const feature =
    'desktop' in action && action.desktop ? '"desktop"' : 'registry_write' in action ? 'A registry' : undefined;
  return (
    feature && `${feature} is for Windows. If "${name}" is Windows, add "os: windows" to its entry in checkride.yaml.`
  );
}
