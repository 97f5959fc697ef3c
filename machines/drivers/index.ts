import { NO_VM } from '../../domain/host-tools/specs.js';
import type { DriverSpec } from '../../domain/machine.js';
import type { Driver, DriverContext } from '../driver.js';
import { createPodmanDriver } from './podman/index.js';
import { createQemuDriver } from './qemu/index.js';
import { createUnbornDriver } from './vagrant/unborn.js';
import { createVirtualBoxDriver } from './virtualbox/index.js';

export function createDriver(spec: DriverSpec, context: DriverContext): Driver {
  if (spec.kind === 'podman') return createPodmanDriver(spec, context);
  if (spec.kind === 'virtualbox' && spec.uuid === NO_VM) return createUnbornDriver(context);
  return spec.kind === 'qemu' ? createQemuDriver(spec, context) : createVirtualBoxDriver(spec, context);
}
