import { join } from 'node:path';
import { ensurePracticeVm } from '../../dist/demo/practice-vm.js';
import { hostEnvironmentOf } from '../../dist/host/primitives/programs.js';
import { createQemuDriver } from '../../dist/machines/providers/qemu/driver.js';
import { vmFolder } from './vm-folder.js';

/** `{ disk, key, user, password }`, built on first use. */
export const practiceVm = () => ensurePracticeVm(console.error);

/**
 * A QEMU machine on the practice VM's disk, still off, with `changes` to its spec.
 * Returns `{ driver, spec, context, key, user, password, cleanUp }`.
 */
export async function practiceMachine(changes = {}, folderName = 'machine', variables = {}) {
  const { disk, ...login } = await practiceVm();
  const folder = vmFolder();
  const spec = {
    kind: 'qemu',
    disk,
    memory: 256,
    cpus: 1,
    accel: 'auto',
    network: 'isolated',
    forwards: [],
    ...changes,
  };
  const context = {
    name: 'practice',
    folder: join(folder.path, folderName),
    environment: hostEnvironmentOf({ ...process.env, ...variables }),
  };
  const driver = createQemuDriver(spec, context);
  return { driver, spec, context, ...login, cleanUp: () => driver.close().then(folder.cleanUp) };
}
