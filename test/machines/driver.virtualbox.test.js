import { readFileSync, renameSync } from 'node:fs';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { pollUntil } from '../../dist/host/primitives/waiting.js';
import { createVirtualBoxDriver } from '../../dist/machines/providers/virtualbox/driver.js';
import { listVirtualBoxMachines, virtualBoxVersion } from '../../dist/machines/providers/virtualbox/list.js';
import { virtualBoxGuest, virtualBoxHome } from '../support/virtualbox.js';
import { driverContract } from './driver-contract.js';

function drive({ variables, folder }, { uuid, name }) {
  const spec = { kind: 'virtualbox', uuid, name };
  const context = { name, folder, environment: variables };
  return { spec, context, driver: createVirtualBoxDriver(spec, context) };
}

/** The first line of a VM's log that names a process names its own. */
async function killProcessOf(home, uuid) {
  const log = readFileSync(`${(await home.infoOf(uuid)).get('LogFldr')}/VBox.log`, 'utf8');
  process.kill(Number(/Process ID: (\d+)/.exec(log)[1]), 'SIGKILL');
}

describe('the driver contract', () => {
  driverContract(async () => {
    const guest = await virtualBoxGuest();
    return {
      ...guest,
      ...drive(guest, guest),
      sshPort: () => guest.sshPort,
      pause: () => guest.manage('controlvm', guest.uuid, 'pause'),
      killProcess: () => killProcessOf(guest, guest.uuid),
    };
  });
});

describe('what only VirtualBox does', () => {
  let home;
  beforeAll(async () => (home = await virtualBoxHome()), 1_800_000);
  afterAll(() => home?.cleanUp());

  const newVm = async (name) => {
    const vm = await home.createVm(name);
    return { ...vm, ...drive(home, vm) };
  };

  test('it tells its version', async () => {
    expect(await virtualBoxVersion(home.variables)).toMatch(/^\d+\.\d+\.\d+$/);
  });

  test('an oddly named VM starts and stops while others keep asking for its state', async () => {
    const { driver, uuid, name } = await newVm('-a "q" \\ {b} = ä');
    let isDone = false;
    const watching = pollUntil(async () => (await driver.power.state(), isDone), { longestPauseMs: 25 });
    await driver.power.start();
    expect(await listVirtualBoxMachines(home.variables)).toContainEqual({
      uuid,
      name,
      accessible: true,
      running: true,
    });
    await driver.power.cutPower();
    isDone = true;
    await watching;
    await execa('VBoxManage', ['modifyvm', uuid, '--memory', '64'], { env: home.variables });
    expect(await driver.details()).toMatchObject({ hypervisor_state: 'poweroff', memory_mib: 64 });
  });

  test('a saved VM starts, and cutting its power discards the state', async () => {
    const { driver, uuid } = await newVm('saved');
    await driver.power.start();
    await home.manage('controlvm', uuid, 'savestate');
    expect(await driver.power.state()).toBe('saved');
    await driver.power.start();
    await home.manage('controlvm', uuid, 'savestate');
    await driver.power.cutPower();
    expect(await driver.power.state()).toBe('off');
  });

  test('a description forges neither a state nor a snapshot', async () => {
    const { driver, uuid } = await newVm('forged');
    const forgery = `x"\nVMState="running"\nSnapshotName-1="forged"\nSnapshotUUID-1="${uuid}`;
    await home.manage('modifyvm', uuid, '--description', forgery);
    await home.manage('snapshot', uuid, 'take', 'real', '--description', forgery);
    expect(await driver.power.state()).toBe('off');
    expect(await driver.snapshots.list()).toEqual([{ id: expect.any(String), name: 'real' }]);
  });

  test('a snapshot with two children cannot be removed, and the error says why', async () => {
    const { snapshots } = (await newVm('forked')).driver;
    const root = await snapshots.take('root');
    await snapshots.take('left');
    await snapshots.restore(root.id);
    await snapshots.take('right');
    await expect(snapshots.remove(root.id)).rejects.toThrow(
      /could not remove a snapshot of "forked".*2 child snapshots/,
    );
  });

  test('a VM that has been unregistered is reported at once', async () => {
    const { driver, uuid } = await newVm('gone');
    await home.manage('unregistervm', uuid, '--delete');
    await expect(driver.power.state()).rejects.toThrow(/"gone".*\nIt is no longer registered/);
  });

  test('a VM whose folder has moved is inaccessible, and stays registered', async () => {
    const own = await virtualBoxHome();
    onTestFinished(own.cleanUp);
    const vm = await own.createVm('moved');
    const { driver } = drive(own, vm);
    renameSync(vm.folder, `${vm.folder}-elsewhere`);
    // The service notices only when it next starts, and it ends after some idle seconds.
    await expect.poll(() => driver.power.state(), { interval: 7000, timeout: 60_000 }).toBe('inaccessible');
    await expect(driver.power.start()).rejects.toThrow('"moved" is inaccessible');
    expect(await listVirtualBoxMachines(own.variables)).toMatchObject([{ uuid: vm.uuid, accessible: false }]);
  });
});
