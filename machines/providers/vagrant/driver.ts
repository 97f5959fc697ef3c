import type { CheckrideError } from '../../../domain/errors.js';
import type { DriverContext } from '../../context.js';
import type { Driver } from '../../driver.js';
import { NoLoginYet } from '../../shells/no-login.js';

export function notCreated(machine: string): CheckrideError {
  return new NoLoginYet(`${machine} has not been created. Run a "vagrant: up" step or vagrant_up.`);
}

/** For a VM that Vagrant has yet to make. It is absent, and plays no other role. */
export function createUnbornDriver({ name }: DriverContext): Driver {
  const refuse = (): Promise<never> => Promise.reject(notCreated(name));
  return {
    power: { state: () => Promise.resolve('absent'), start: refuse, pressPowerButton: refuse, cutPower: refuse },
    refusal: () => notCreated(name),
    details: () => Promise.resolve({ hypervisor: 'virtualbox', hypervisor_state: 'absent' }),
    close: () => Promise.resolve(),
  };
}
