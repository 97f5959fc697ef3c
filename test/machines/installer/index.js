// An installer's ISO, made from the packages of the host's own distribution.
import { join } from 'node:path';
import { ensureBuilt } from '../../../dist/demo/recipe.js';

const here = (name) => join(import.meta.dirname, name);

/** `{ iso, key }`. The installer wants `hostname` and `authorized_keys` on a second disc, and powers off when done. */
export async function ensureInstaller(say) {
  const folder = await ensureBuilt(
    {
      name: 'installer',
      title: "the tests' installer",
      script: here('build-iso.sh'),
      inputs: [here('init'), here('rc')],
      tools: [
        'xorriso',
        'isolinux',
        'syslinux-common',
        'extlinux',
        'dropbear-bin',
        'openssh-client',
        'kmod',
        'cpio',
        'zstd',
        'xz-utils',
      ],
      takes: 'under a minute',
    },
    say,
  );
  return { iso: join(folder, 'installer.iso'), key: join(folder, 'id_ed25519') };
}
