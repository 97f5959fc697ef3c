import { CheckrideError } from '../../../domain/errors.js';
import type { Driver, DriverContext } from '../../driver.js';
import { createVirtualBoxDriver } from '../virtualbox/index.js';

/** Stands for the UUID of a VM that Vagrant has yet to make. */
export const NO_VM = '00000000-0000-0000-0000-000000000000';

export function notCreated(machine: string): CheckrideError {
  return new CheckrideError('machine', `${machine} has not been created. Run a "vagrant: up" step or vagrant_up.`);
}

/** It is off and has no snapshots, and all else is refused. */
export function createUnbornDriver(context: DriverContext): Driver {
  const driver = createVirtualBoxDriver({ kind: 'virtualbox', uuid: NO_VM, name: context.name }, context);
  const refusing = <Role extends object>(role: Role): Role =>
    new Proxy(role, {
      get: (target, key) => {
        const member: unknown = Reflect.get(target, key);
        return typeof member === 'function' ? () => Promise.reject(notCreated(context.name)) : member;
      },
    });
  const roles = Object.entries(driver).map(([name, role]: [string, unknown]) => [
    name,
    typeof role === 'object' && role !== null ? refusing(role) : role,
  ]);
  const refusals = Object.fromEntries(roles) as Driver;
  return {
    ...refusals,
    power: { ...refusals.power, state: () => Promise.resolve('off') },
    snapshots: { ...refusals.snapshots, list: () => Promise.resolve([]) },
    serial: { ...refusals.serial, log: () => Promise.resolve(undefined) },
    details: () => Promise.resolve({ hypervisor: 'virtualbox', hypervisor_state: 'not_created' }),
  };
}
