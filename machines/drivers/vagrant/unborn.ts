import type { CheckrideError } from '../../../domain/errors.js';
import { NO_VM } from '../../../domain/host-tools/specs.js';
import type { Driver, DriverContext } from '../../driver.js';
import { NoLoginYet } from '../../shells/no-login.js';
import { createVirtualBoxDriver } from '../virtualbox/index.js';

export function notCreated(machine: string): CheckrideError {
  return new NoLoginYet(`${machine} has not been created. Run a "vagrant: up" step or vagrant_up.`);
}

/** It is absent and has no snapshots, and all else is refused. */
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
    power: { ...refusals.power, state: () => Promise.resolve('absent') },
    snapshots: { ...refusals.snapshots, list: () => Promise.resolve([]) },
    serial: { ...refusals.serial, log: () => Promise.resolve(undefined) },
  };
}
