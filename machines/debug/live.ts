import { machineFault } from '../../domain/errors.js';
import type { Machine } from '../machine.js';
import type { Debugger } from './role.js';

/** A crashed machine counts: its process still holds what it stopped on. */
export async function requireLive(machine: Machine): Promise<Debugger> {
  const debug = machine.role('debug');
  const state = await machine.state();
  if (state === 'running' || state === 'paused' || state === 'crashed') return debug;
  throw machineFault(`${machine.name} is ${state}, so there is nothing to look at. Start it first.`);
}
