// The VirtualBox that the test lane runs on. It imports from dist/, so that plain Node scripts can call it too.
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { DISK_TOOLS, ensurePracticeVm, IMAGE_FOLDER } from '../../dist/demo/practice-vm.js';
import { ensureBuilt } from '../../dist/demo/recipe.js';
import { ensureSystemPackages, isDebianFamily } from '../../dist/demo/system-packages.js';
import { CheckrideError } from '../../dist/domain/errors.js';
import { hostEnvironmentOf } from '../../dist/host/primitives/programs.js';
import { virtualBoxVersion } from '../../dist/machines/providers/virtualbox/list.js';
import { findVBoxManage } from '../../dist/machines/providers/virtualbox/vboxmanage.js';

const here = (name) => join(import.meta.dirname, name);
const LOGIN = { user: 'vagrant', password: 'vagrant' };

/**
 * Returns `{ variables, interpreted, disk, key, user, password }`: the PATH and CHECKRIDE_VBOX_PYTHON that select the
 * VirtualBox, whether it runs guests in its interpreter, and a guest that boots on it.
 */
export async function ensureVirtualBoxLab(say) {
  return (await installedVirtualBox(say)) ?? (await builtVirtualBox(say));
}

async function installedVirtualBox(say) {
  const environment = hostEnvironmentOf(process.env);
  const program = findVBoxManage(environment);
  // Without its kernel driver VirtualBox answers every question, and starts no VM.
  if (!program || !existsSync('/dev/vboxdrv')) return undefined;
  if (!(await virtualBoxVersion(environment).catch(() => undefined))) return undefined;
  const variables = {
    PATH: [dirname(program), process.env.PATH].join(delimiter),
    CHECKRIDE_VBOX_PYTHON: process.env.CHECKRIDE_VBOX_PYTHON ?? '/usr/bin/python3',
  };
  return { variables, interpreted: false, ...(await ensurePracticeVm(say)) };
}

async function builtVirtualBox(say) {
  if (!isDebianFamily() || process.getuid() !== 0) {
    throw new CheckrideError(
      'host',
      'The VirtualBox tests need Debian or Ubuntu with a working VirtualBox. Install one and load its kernel ' +
        'driver, or run the tests as root, which builds one that needs no driver.',
    );
  }
  await ensureSystemPackages(['qemu-utils', 'openssh-client'], say);
  const [virtualBox, kernel] = await Promise.all([ensureBuilt(VIRTUALBOX, say), ensureBuilt(KERNEL, say)]);
  const guest = await ensureBuilt({ ...GUEST, args: [join(virtualBox, 'guest-root'), kernel] }, say);
  const bin = join(virtualBox, 'bin');
  return {
    variables: { PATH: [bin, process.env.PATH].join(delimiter), CHECKRIDE_VBOX_PYTHON: join(bin, 'vbox-python') },
    interpreted: true,
    disk: join(guest, 'guest.vdi'),
    key: join(guest, 'id_ed25519'),
    ...LOGIN,
  };
}

const VIRTUALBOX = {
  name: 'lab-virtualbox',
  title: "the lab's VirtualBox",
  script: here('build-virtualbox.sh'),
  inputs: [here('headless'), join(IMAGE_FOLDER, 'packages')],
  tools: ['debootstrap', 'debian-archive-keyring'],
  takes: 'about 3 minutes',
};

const KERNEL = {
  name: 'lab-kernel',
  title: "the lab guest's kernel",
  script: here('build-kernel.sh'),
  inputs: [here('kernel.options')],
  tools: ['gcc', 'libc6-dev', 'make', 'flex', 'bison', 'bc', 'libelf-dev', 'lz4', 'xz-utils'],
  takes: 'about 7 minutes on two cores',
};

const GUEST = {
  name: 'lab-guest',
  title: "the lab's guest",
  script: here('build-guest.sh'),
  inputs: ['guest', 'furnish.sh', 'pack-disk.sh'].map((name) => join(IMAGE_FOLDER, name)),
  tools: DISK_TOOLS,
  takes: 'under a minute',
};
