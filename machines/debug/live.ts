import { CheckrideError } from '../../domain/errors.js';
import type { Machine } from '../machine.js';
import type { Debugger } from './role.js';

export function debuggerOf({ name, driver }: Machine): Debugger {
  if (driver.debug) return driver.debug;
  throw new CheckrideError('input', `${name} is not a VirtualBox or QEMU machine, so it cannot be looked into.`);
}

/** A crashed machine counts: its process still holds what it stopped on. */
export async function requireLive(machine: Machine): Promise<Debugger> {
  const debug = debuggerOf(machine);
  const state = await machine.state();
  if (state === 'running' || state === 'paused' || state === 'crashed') return debug;
  throw new CheckrideError('machine', `${machine.name} is ${state}, so there is nothing to look at. Start it first.`);
}
