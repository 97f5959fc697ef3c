// Debian with systemd, and the packages that its plans install. Both are built once, and kept in the cache.
import { join } from 'node:path';
import { DISK_TOOLS } from '../../dist/demo/practice-vm.js';
import { ensureBuilt } from '../../dist/demo/recipe.js';
import { ensureSystemPackages } from '../../dist/demo/system-packages.js';

const IMAGE = join(import.meta.dirname, 'image');
const SHARED = join(import.meta.dirname, '../../demo/image');

/** `{ disk, key, debs }`, of which the last is a folder. */
export async function ensureDebianImage(say) {
  await ensureSystemPackages(['qemu-system-x86', 'qemu-utils', 'dpkg-dev', 'postgresql-client'], say);
  const packages = await ensureBuilt(
    {
      name: 'real-packages',
      title: "the Debian guest's packages",
      script: join(IMAGE, 'fetch-packages.sh'),
      inputs: [join(SHARED, 'build-boot.sh')],
      tools: ['mmdebstrap', 'kmod', 'cpio', 'zstd', 'xz-utils', 'uidmap', 'fakechroot'],
      takes: 'about 2 minutes',
    },
    say,
  );
  const guest = await ensureBuilt(
    {
      name: 'real-guest',
      title: 'the Debian guest',
      script: join(IMAGE, 'build-disk.sh'),
      args: [packages],
      inputs: [join(IMAGE, 'guest'), join(SHARED, 'pack-disk.sh')],
      tools: ['fakeroot', ...DISK_TOOLS],
      takes: 'under a minute',
    },
    say,
  );
  return { disk: join(guest, 'debian.qcow2'), key: join(guest, 'id_ed25519'), debs: join(packages, 'pool') };
}
