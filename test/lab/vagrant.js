// Debian's Vagrant, and a box of the lab's guest.
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { ensureSystemPackages } from '../../dist/demo/system-packages.js';
import { ensureCached } from '../../dist/host/primitives/cache.js';
import { sha256 } from '../../dist/host/primitives/files.js';
import { virtualBoxHome } from '../support/virtualbox.js';
import { ensureVirtualBoxLab } from './index.js';

// Debian's Vagrant predates VirtualBox 7.1 and refuses a version that it does not know, though its 7.0 driver works.
// Only Vagrant is told the older number.
const SHIMS = {
  'bin/vagrant': '#!/bin/sh\nexport LAB_PATH="$PATH"\nPATH="${0%/*}/../for-vagrant:$PATH" exec /usr/bin/vagrant "$@"\n',
  'for-vagrant/VBoxManage':
    '#!/bin/sh\n[ "$1" = --version ] && exec echo 7.0.99\nPATH=$LAB_PATH exec VBoxManage "$@"\n',
};

const boxSettings = (interpreted) => `Vagrant.configure("2") do |config|
  config.vm.guest = :linux
  config.vm.boot_timeout = 900
  config.vm.allow_fstab_modification = false
  config.vm.synced_folder ".", "/vagrant", disabled: true
  config.ssh.private_key_path = File.expand_path("id_ed25519", __dir__)
  config.ssh.insert_key = false
  config.ssh.connect_timeout = 120
  config.ssh.shell = "sh"
  config.vm.provider "virtualbox" do |vb|
    vb.check_guest_additions = false
    ${interpreted ? 'vb.customize ["modifyvm", :id, "--vm-execution-engine", "interpreter"]' : ''}
  end
end
`;

export function ensureVagrant(say) {
  return ensureSystemPackages(['vagrant', 'openssh-server', 'openssh-client'], say);
}

/** Returns `{ box, bin }`: the box's file, and the folder to put first on PATH. No VM is started to make them. */
export async function ensureVagrantLab(say) {
  await ensureVagrant(say);
  const lab = await ensureVirtualBoxLab(say);
  const settings = boxSettings(lab.interpreted);
  const hash = sha256(JSON.stringify([lab.disk, settings, SHIMS])).slice(0, 12);
  const folder = await ensureCached(`lab-box-${hash}`, async (target) => {
    say("Packing the lab's guest as a Vagrant box, once (about a minute)");
    for (const [name, script] of Object.entries(SHIMS)) {
      mkdirSync(join(target, name, '..'));
      writeFileSync(join(target, name), script, { mode: 0o755 });
    }
    const contents = join(target, 'contents');
    mkdirSync(contents);
    await exportGuest(lab, join(contents, 'box.ovf'));
    copyFileSync(lab.key, join(contents, 'id_ed25519'));
    writeFileSync(join(contents, 'metadata.json'), '{"provider":"virtualbox"}');
    writeFileSync(join(contents, 'Vagrantfile'), settings);
    await execa('tar', ['-cf', join(target, 'guest.box'), '-C', contents, '.']);
    rmSync(contents, { recursive: true });
  });
  return { box: join(folder, 'guest.box'), bin: join(folder, 'bin') };
}

async function exportGuest(lab, file) {
  const home = await virtualBoxHome();
  try {
    const { uuid, folder } = await home.createVm('box');
    const disk = join(folder, 'disk.vdi');
    await execa('qemu-img', ['convert', '-O', 'vdi', lab.disk, disk]);
    await home.manage('modifyvm', uuid, '--uart1', 'off');
    await home.manage('storagectl', uuid, '--name', 'sata', '--add', 'sata', '--portcount', '1');
    await home.manage('storageattach', uuid, '--storagectl', 'sata', '--port', '0', '--type', 'hdd', '--medium', disk);
    await execa('VBoxManage', ['export', uuid, '--output', file], { env: home.variables });
  } finally {
    await home.cleanUp();
  }
}
