import { CheckrideError } from '../../domain/errors.js';
import type { Shell } from '../shell.js';
import { createPosixShell } from './posix/index.js';

/** The machine's entry is right, but the tool that makes it has not yet said how to reach it. */
export class NoLoginYet extends CheckrideError {
  constructor(message: string) {
    super('machine', message);
  }
}

export function shellWithoutAddress(machine: string): Shell {
  const fix = 'Apply its stack with an "opentofu" step, and check that its "output" names one of the outputs.';
  const exec = (): Promise<never> => Promise.reject(new NoLoginYet(`${machine} has no address. ${fix}`));
  return createPosixShell({ exec, disconnect: () => undefined }, machine);
}
