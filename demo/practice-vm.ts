// A small Linux guest for the demo and the tests, made from the packages of the host's own distribution.
import { join } from 'node:path';
import { hostFault } from '../domain/errors.js';
import { ensureBuilt } from './recipe.js';
import { ensureSystemPackages, isDebianFamily } from './system-packages.js';

export interface PracticeVm {
  /** A qcow2 image that everyone shares: run it on an overlay. */
  disk: string;
  /** The path of the user's private SSH key. */
  key: string;
  user: string;
  password: string;
}

export const IMAGE_FOLDER = join(import.meta.dirname, 'image');

/** What furnish.sh and pack-disk.sh run. */
export const DISK_TOOLS = [
  ...['syslinux', 'syslinux-common', 'mtools', 'dosfstools', 'fdisk', 'e2fsprogs'],
  ...['openssl', 'openssh-client', 'qemu-utils'],
];

const RUNNING_TOOLS = ['qemu-system-x86', 'qemu-utils', 'openssh-client', 'tesseract-ocr', 'tesseract-ocr-eng'];
const BUILDING_TOOLS = ['mmdebstrap', 'fakeroot', 'kmod', 'cpio', 'zstd', 'xz-utils', ...DISK_TOOLS];
const ROOTLESS_TOOLS = ['uidmap', 'fakechroot'];

/** Also installs QEMU and tesseract. */
export async function ensurePracticeVm(say: (line: string) => void): Promise<PracticeVm> {
  if (!isDebianFamily() || process.arch !== 'x64') {
    throw hostFault(
      'The practice VM can be built only on Debian or Ubuntu for x86-64. ' +
        'Describe a VM of your own in checkride.yaml instead: see docs/machines.md.',
    );
  }
  // All in one go, so that a person is asked for sudo once.
  const tools = [
    ...new Set([...RUNNING_TOOLS, ...BUILDING_TOOLS, ...(process.getuid?.() === 0 ? [] : ROOTLESS_TOOLS)]),
  ];
  const script = join(IMAGE_FOLDER, 'build-practice.sh');
  const folder = await ensureBuilt(
    { name: 'practice-vm', title: 'the practice VM', script, inputs: [IMAGE_FOLDER], tools, takes: 'about 2 minutes' },
    say,
  );
  await ensureSystemPackages(RUNNING_TOOLS, say);
  return { disk: join(folder, 'guest.qcow2'), key: join(folder, 'id_ed25519'), user: 'vagrant', password: 'vagrant' };
}
