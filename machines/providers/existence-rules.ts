// What every driver says about making and changing machines, so that a plan behaves alike on all of them.
import { machineFault, type CheckrideError } from '../../domain/errors.js';
import type { Drive, PowerState } from '../../domain/machine/machine.js';
import type { EquipmentChange } from '../../domain/machine/equipment.js';
import { plural } from '../../domain/text/format.js';
import { freePort } from '../../host/primitives/ports.js';

export function absent(machine: string): CheckrideError {
  return machineFault(`"${machine}" does not exist. Make it with a "create" step or machine_create.`);
}

export function requireChangeable(machine: string, state: PowerState, change: EquipmentChange): void {
  if (state === 'absent') throw absent(machine);
  const keys = Object.entries({ ...change.remove, ...change }).flatMap(([key, value]) =>
    value === undefined || key === 'forwards' || key === 'remove' ? [] : [key],
  );
  if (keys.length === 0 || state === 'off') return;
  throw machineFault(
    `"${machine}" is ${state}, and its ${keys.join(' and ')} can change only while it is off. Stop it first.`,
  );
}

export function requireStill(source: string, state: PowerState): void {
  if (state === 'absent') throw absent(source);
  if (state === 'off') return;
  throw machineFault(`"${source}" is ${state}. To clone it, stop it or name one of its snapshots.`);
}

export function requireDrive(machine: string, drives: Drive[], drive: number): void {
  if (drives.some((each) => each.drive === drive)) return;
  throw machineFault(`"${machine}" has no drive ${drive}. It has ${plural(drives.length, 'optical drive')}.`);
}

/** VirtualBox says nothing when it cannot listen, and the port would then lead to another program. */
export async function requireFreePort(machine: string, port: number): Promise<void> {
  if ((await freePort(port)) === port) return;
  throw machineFault(
    `Port ${port} of the host is in use, so it cannot lead to "${machine}". Free it, or choose another.`,
  );
}
