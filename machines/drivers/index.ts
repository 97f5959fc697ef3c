import type { DriverSpec } from '../../domain/machine.js';
import type { Driver, DriverContext } from '../driver.js';
import { createQemuDriver } from './qemu/index.js';
import { createVirtualBoxDriver } from './virtualbox/index.js';

export function createDriver(spec: DriverSpec, context: DriverContext): Driver {
  return spec.kind === 'qemu' ? createQemuDriver(spec, context) : createVirtualBoxDriver(spec, context);
}
