// Usage: driver-process.js JSON. Starts the machine `{ spec, context }` as a worker would, and then stays alive.
import { createQemuDriver } from '../../dist/machines/providers/qemu/driver.js';
import { createVirtualBoxDriver } from '../../dist/machines/providers/virtualbox/driver.js';

const { spec, context } = JSON.parse(process.argv[2]);
const driver = (spec.kind === 'qemu' ? createQemuDriver : createVirtualBoxDriver)(spec, context);
setInterval(() => undefined, 1000);
console.log('starting');
await driver.power.start();
console.log('started');
