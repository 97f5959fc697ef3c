import { existsSync, readdirSync, readFileSync, readlinkSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { once } from 'node:events';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createQemuDriver } from '../../dist/machines/drivers/qemu/index.js';
import { QmpClient } from '../../dist/machines/drivers/qemu/qmp.js';
import { waitForSsh } from '../support/guest-session.js';
import { practiceMachine } from '../support/practice-vm.js';
import { driverContract, startInDyingWorker } from './driver-contract.js';

const AWKWARD_FOLDER = `a, b: "é" ${'long'.repeat(30)}`;

describe('the driver contract, in a folder too long for a socket', () => {
  driverContract(async () => {
    const machine = await practiceMachine({}, AWKWARD_FOLDER);
    const { driver, context } = machine;
    return {
      ...machine,
      sshPort: async () => waitForSsh(await driver.forwardedPort(22)),
      async pause() {
        await driver.close();
        const qmp = new QmpClient(join(context.folder, 'qmp.sock'), context.name);
        await qmp.call('stop').finally(() => qmp.close());
      },
      killProcess: async () => process.kill((await driver.details()).pid, 'SIGKILL'),
    };
  });
});

/** A machine on an empty disk: its firmware runs, and there is no boot to wait for. */
async function blankMachine(changes = {}, format = 'qcow2') {
  const machine = await practiceMachine({ memory: 16, accel: 'tcg', ...changes });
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

function qemusIn(folder) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === folder && readlinkSync(`/proc/${pid}/exe`).includes('qemu-system');
    } catch {
      return false;
    }
  });
}

describe('one QEMU a machine', () => {
  test('a worker killed at any moment of start leaves one QEMU, which the next driver finds', async () => {
    const machine = await blankMachine();
    for (const afterMs of [0, 10, 20, 35, 50, 70, 100, 150]) {
      await startInDyingWorker(machine, 'starting', afterMs);
      await machine.driver.power.start();
      expect(qemusIn(machine.context.folder)).toEqual([String((await machine.driver.details()).pid)]);
      await machine.driver.power.cutPower();
      expect(qemusIn(machine.context.folder)).toEqual([]);
    }
  });

  test('drivers that start it at once share it', async () => {
    const { context, withChanges } = await blankMachine();
    const drivers = [withChanges(), withChanges(), withChanges()];
    await Promise.all(drivers.map((driver) => driver.power.start().then(driver.close)));
    expect(qemusIn(context.folder)).toHaveLength(1);
    expect(await drivers[0].power.state()).toBe('running');
    expect(await drivers[1].power.state()).toBe('running');
  });

  test('two homes get their own ports, and keep their sockets private', async () => {
    const machines = [await blankMachine(), await blankMachine()];
    expect(await machines[0].driver.forwardedPort(22)).toBeUndefined();
    await Promise.all(machines.map(({ driver }) => driver.power.start()));
    expect(await machines[0].driver.forwardedPort(22)).not.toBe(await machines[1].driver.forwardedPort(22));
    const { folder } = machines[0].context;
    expect([folder, join(folder, 'qmp.sock')].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
  });

  test('a QEMU that hangs is reported as changing', async () => {
    const { driver } = await blankMachine();
    await driver.power.start();
    process.kill((await driver.details()).pid, 'SIGSTOP');
    expect(await driver.power.state()).toBe('changing');
  });
});

describe('the base disk', () => {
  test.each(['raw', 'vdi', 'vmdk'])('may be %s, and is never written', async (format) => {
    const { driver, disk } = await blankMachine({}, format);
    const before = readFileSync(disk);
    await driver.power.start();
    await driver.power.cutPower();
    await driver.snapshots.take('written');
    const { stdout } = await execa('qemu-img', ['info', '--output=json', (await driver.details()).overlay]);
    expect(JSON.parse(stdout)['backing-filename-format']).toBe(format);
    expect(readFileSync(disk).equals(before)).toBe(true);
  });

  test('rules out a snapshot with memory if it is a vdi image, and says what to do', async () => {
    const { driver } = await blankMachine({}, 'vdi');
    await driver.power.start();
    await expect(driver.snapshots.take('warm')).rejects.toThrow(/is a vdi image.*qemu-img convert/);
    expect(await driver.power.state()).toBe('running');
  });

  test('is named when it is missing, and the snapshots stay listed', async () => {
    const { driver, disk } = await blankMachine();
    const kept = await driver.snapshots.take('kept');
    rmSync(disk);
    await expect(driver.power.start()).rejects.toThrow(`${disk}, does not exist`);
    expect(await driver.snapshots.list()).toEqual([kept]);
  });

  test('may move', async () => {
    const { driver, disk, withChanges } = await blankMachine();
    const kept = await driver.snapshots.take('kept');
    renameSync(disk, `${disk}.moved`);
    const moved = withChanges({ disk: `${disk}.moved` });
    await moved.power.start();
    expect(await moved.snapshots.list()).toEqual([kept]);
  });

  test('may change only while the overlay holds nothing', async () => {
    const { driver, disk } = await blankMachine();
    const { overlay } = await driver.details();
    await driver.power.start();
    await driver.power.cutPower();
    await execa('qemu-img', ['resize', disk, '16M']);
    await driver.power.start();
    await driver.power.cutPower();
    await execa('qemu-io', ['-c', 'write 12M 512', overlay]);
    utimesSync(disk, 0, 0);
    await expect(driver.power.start()).rejects.toThrow(/has changed since .* or delete .*overlay\.qcow2/);
    expect(existsSync(overlay)).toBe(true);
    rmSync(overlay);
    await driver.power.start();
    expect(await driver.power.state()).toBe('running');
  });
});

describe('settings', () => {
  test.each([
    [256, 64],
    [2048, 256],
  ])('an emulated guest of %i MiB keeps %i MiB of translated code, so reboots stay quick', async (memory, most) => {
    const { driver, context } = await blankMachine({ memory });
    await driver.power.start();
    await driver.close();
    const qmp = new QmpClient(join(context.folder, 'qmp.sock'), context.name);
    const report = await qmp.call('human-monitor-command', { 'command-line': 'info jit' }).finally(() => qmp.close());
    const capacity = Number(/gen code size +\d+\/(\d+)/.exec(report)[1]);
    expect(Math.round(capacity / 2 ** 20)).toBe(most);
  });

  test('a snapshot is restored on the hardware that it was taken on', async () => {
    const { driver, withChanges } = await blankMachine();
    await driver.power.start();
    const { id } = await driver.snapshots.take('small');
    await driver.close();
    const bigger = withChanges({ memory: 32, cpus: 2 });
    await bigger.snapshots.restore(id);
    expect(await bigger.details()).toMatchObject({ hypervisor_state: 'running', memory_mib: 16, cpus: 1 });
  });

  test("QEMU's own complaint about a port in use reaches the message", async () => {
    const server = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => server.close());
    await once(server, 'listening');
    const { port } = server.address();
    const { driver } = await blankMachine({ forwards: [{ host: port, guest: 80 }] });
    await expect(driver.power.start()).rejects.toThrow(new RegExp(`forwarding rule '.*:${port}-:80'\nFree that port`));
    expect(await driver.power.state()).toBe('off');
  });

  test('CHECKRIDE_QEMU_ACCEL decides what auto means', async () => {
    const { withChanges } = await blankMachine({ accel: 'auto' });
    const start = (setting) => withChanges({}, { CHECKRIDE_QEMU_ACCEL: setting }).power.start();
    await expect(start('fast')).rejects.toThrow('CHECKRIDE_QEMU_ACCEL is "fast". Set it to one of auto, kvm');
    await expect(start('whpx')).rejects.toThrow(/invalid accelerator whpx\nSet qemu.accel/);
  });
});
