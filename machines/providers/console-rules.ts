import { machineFault, type CheckrideError } from '../../domain/errors.js';

export function notRunning(machine: string, state: string): CheckrideError {
  return machineFault(`${machine} is ${state}, not running. Start it with a "start" step or vm_start.`);
}
