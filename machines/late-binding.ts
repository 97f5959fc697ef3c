// A job freezes its machines when it starts, but Vagrant and OpenTofu say where a machine is only once they have made it.
import { NO_VM } from '../domain/host-tools/specs.js';
import type { MachineSpec, ShellSpec } from '../domain/machine.js';
import { readNotes, readVmId } from './drivers/vagrant/marks.js';
import { readAddress } from './opentofu/address.js';

/** A Vagrant machine with the VM that it has now, and the kind of system that its login showed it to be. */
export function boundMachine(spec: MachineSpec, folder: string): MachineSpec {
  const { vagrant, driver, shell } = spec;
  if (!vagrant) return spec;
  const isWindows = readNotes(folder, vagrant).login?.kind === 'winrm';
  return {
    ...spec,
    driver: driver?.kind === 'virtualbox' ? { ...driver, uuid: readVmId(vagrant) ?? NO_VM } : driver,
    shell: shell?.kind === 'vagrant' && isWindows ? { ...shell, os: 'windows' } : shell,
  };
}

/** It may hold a password, so it is for making the connection and is kept nowhere. */
export function boundShell({ shell, opentofu }: MachineSpec, folder: string): ShellSpec | undefined {
  return opentofu && (shell?.kind === 'ssh' || shell?.kind === 'winrm') ? { ...shell, ...readAddress(folder) } : shell;
}
