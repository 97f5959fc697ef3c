import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { ensureCached } from '../../dist/host/primitives/cache.js';
import { sha256 } from '../../dist/host/primitives/files.js';
import { parseVmInfo } from '../../dist/machines/providers/virtualbox/output.js';
import { patiently, vboxManage } from '../../dist/machines/providers/virtualbox/vboxmanage.js';
import { ensureVirtualBoxLab } from '../lab/index.js';
import { waitForSsh } from './guest-session.js';
import { unusedPort } from './ports.js';
import { vmFolder } from './vm-folder.js';

const HARDWARE = [
  ...['--memory', '256', '--vram', '8', '--graphicscontroller', 'vboxvga', '--ioapic', 'on', '--boot1', 'disk'],
  ...['--audio-enabled', 'off', '--usb-ohci', 'on', '--mouse', 'usbtablet', '--nic1', 'nat', '--nic-type1', '82540EM'],
  ...['--uart1', '0x3f8', '4', '--mac-address1', '080027000001'],
];
const INTERPRETER = ['--vm-execution-engine', 'interpreter', '--firmware-boot-menu', 'disabled'];

/**
 * A VirtualBox home of the test's own, with no VM in it. Returns
 * `{ variables, folder, lab, manage(...args), createVm(name), cleanUp() }`, where `variables` has PATH,
 * CHECKRIDE_VBOX_PYTHON, VBOX_USER_HOME and VBOX_IPC_SOCKETID.
 */
export async function virtualBoxHome() {
  const lab = await ensureVirtualBoxLab(console.error);
  const { path, variables, cleanUp } = vmFolder((folder) => ({
    ...lab.variables,
    VBOX_USER_HOME: join(folder, 'home'),
    VBOX_IPC_SOCKETID: basename(folder),
  }));
  mkdirSync(variables.VBOX_USER_HOME);
  const manage = (...args) =>
    patiently(() => vboxManage(variables, args, { doing: args.join(' '), timeoutMs: 120_000 }));
  const infoOf = async (uuid) => parseVmInfo(await manage('showvminfo', uuid, '--machinereadable')).values;

  /** With no disk. Returns `{ uuid, name, folder, serialLog }`. */
  async function createVm(name) {
    const uuid = randomUUID();
    await manage(
      'createvm',
      '--name',
      name,
      '--uuid',
      uuid,
      '--ostype',
      'Linux26_64',
      '--basefolder',
      path,
      '--register',
    );
    const folder = dirname((await infoOf(uuid)).get('CfgFile'));
    const serialLog = join(folder, 'serial.log');
    await manage(
      'modifyvm',
      uuid,
      ...HARDWARE,
      '--uart-mode1',
      'file',
      serialLog,
      ...(lab.interpreted ? INTERPRETER : []),
    );
    return { uuid, name, folder, serialLog };
  }

  return { variables, folder: path, lab, manage, infoOf, createVm, cleanUp };
}

/**
 * A private home with one running guest, whose SSH server listens. Returns the home's members and
 * `{ name, uuid, serialLog, sshPort, user, key, password }`.
 */
export async function virtualBoxGuest(name = 'guest') {
  const booted = await ensureBootedGuest();
  const home = await virtualBoxHome();
  try {
    const vm = await createGuest(home, name, (disk) => copy(join(booted, 'disk.vdi'), disk));
    await copy(join(booted, 'memory.sav'), join(vm.folder, 'memory.sav'));
    await home.manage('adoptstate', vm.uuid, join(vm.folder, 'memory.sav'));
    await home.manage('startvm', vm.uuid, '--type', 'headless');
    const { user, key, password } = home.lab;
    return { ...vm, ...home, user, key, password };
  } catch (error) {
    await home.cleanUp();
    throw error;
  }
}

/** The guest boots once, and its disk and memory are kept in the cache. */
export async function ensureBootedGuest() {
  const lab = await ensureVirtualBoxLab(console.error);
  const version = await vboxManage(lab.variables, ['--version'], { doing: 'tell its version' });
  const hash = sha256(JSON.stringify([lab.disk, version, HARDWARE, INTERPRETER])).slice(0, 12);
  return ensureCached(`lab-booted-${hash}`, async (target) => {
    const home = await virtualBoxHome();
    try {
      const vm = await createGuest(home, 'template', (disk) =>
        execa('qemu-img', ['convert', '-O', 'vdi', lab.disk, disk]),
      );
      await home.manage('startvm', vm.uuid, '--type', 'headless');
      await waitForSsh(vm.sshPort, { bannerMs: 15_000 });
      await home.manage('controlvm', vm.uuid, 'savestate');
      await copy((await home.infoOf(vm.uuid)).get('VMStateFile'), join(target, 'memory.sav'));
      await copy(vm.disk, join(target, 'disk.vdi'));
    } finally {
      await home.cleanUp();
    }
  });
}

async function createGuest(home, name, writeDisk) {
  const vm = await home.createVm(name);
  const disk = join(vm.folder, 'disk.vdi');
  const sshPort = await unusedPort();
  await writeDisk(disk);
  await home.manage('modifyvm', vm.uuid, '--natpf1', `ssh,tcp,127.0.0.1,${sshPort},,22`);
  await home.manage('storagectl', vm.uuid, '--name', 'sata', '--add', 'sata', '--portcount', '1');
  await home.manage('storageattach', vm.uuid, '--storagectl', 'sata', '--port', '0', '--type', 'hdd', '--medium', disk);
  return { ...vm, disk, sshPort };
}

function copy(from, to) {
  return execa('cp', ['--reflink=auto', '--sparse=always', from, to]);
}
