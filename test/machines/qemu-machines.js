import { readdirSync, readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { lastClaim } from '../../dist/host/primitives/claims.js';
import { createQemuDriver } from '../../dist/machines/providers/qemu/driver.js';
import { connectToMonitor } from '../../dist/machines/providers/qemu/loopback.js';
import { QmpClient } from '../../dist/machines/providers/qemu/qmp.js';
import { connectAnywhere } from '../../dist/machines/providers/qemu/unix-socket.js';
import { waitForSsh } from '../support/guest-session.js';
import { practiceMachine } from '../support/practice-vm.js';

const AWKWARD_FOLDER = `a, b: "é" ${'long'.repeat(30)}`;

/** The practice VM, as `driverContract` wants it. */
export async function contractMachine(sockets) {
  const machine = await practiceMachine({}, AWKWARD_FOLDER, { CHECKRIDE_QEMU_SOCKETS: sockets });
  const {
    driver,
    context: { folder, name },
  } = machine;
  const onPort = () => connectToMonitor(folder, lastClaim(join(folder, 'runs')).ports);
  return {
    ...machine,
    sshPort: async () => waitForSsh(await driver.forwardedPort(22)),
    async pause() {
      await driver.close();
      const qmp = new QmpClient(sockets === 'tcp' ? onPort : () => connectAnywhere(join(folder, 'qmp.sock')), name);
      await qmp.call('stop').finally(() => qmp.close());
    },
    killProcess: async () => process.kill((await driver.details()).pid, 'SIGKILL'),
  };
}

/** A machine on an empty disk: its firmware runs, and there is no boot to wait for. */
export async function blankMachine(changes = {}, format = 'qcow2', sockets = 'unix') {
  const machine = await practiceMachine({ memory: 16, accel: 'tcg', ...changes }, 'machine', {
    CHECKRIDE_QEMU_SOCKETS: sockets,
  });
  onTestFinished(machine.cleanUp);
  const disk = join(dirname(machine.context.folder), 'base, with: odd name.img');
  await execa('qemu-img', ['create', '-f', format, disk, '8M']);
  const spec = { ...machine.spec, disk };
  const withChanges = (specChanges, environment) =>
    createQemuDriver(
      { ...spec, ...specChanges },
      { ...machine.context, environment: { ...machine.context.environment, ...environment } },
    );
  return { spec, context: machine.context, disk, driver: withChanges(), withChanges };
}

export function qemusIn(folder) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === folder && readlinkSync(`/proc/${pid}/exe`).includes('qemu-system');
    } catch {
      return false;
    }
  });
}
