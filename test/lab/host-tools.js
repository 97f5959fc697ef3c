// Packer and OpenTofu from conda-forge, and Debian's podman with an image that needs no registry.
import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { ensureSystemPackages } from '../../dist/demo/system-packages.js';
import { ensureCondaPackages } from '../support/conda.js';
import { ensureVagrant } from './vagrant.js';

const PACKAGES = ['packer=1.15.1', 'opentofu=1.11.5'];

export const IMAGE = 'localhost/checkride-busybox';
/** What a container needs where there is no network to give it and limits cannot be raised. */
export const CONTAINER_OPTIONS = [
  '--network=none',
  '--pull=never',
  '--ulimit=nofile=1024:1024',
  '--ulimit=nproc=1024:1024',
];

export async function ensureHostTools(say) {
  await ensureVagrant(say);
  await ensureSystemPackages(['podman', 'runc', 'busybox-static'], say);
  await pathWithBuilders(say);
}

/** This process's PATH with `packer` and `tofu` first. */
export async function pathWithBuilders(say = console.error) {
  return [join(await ensureCondaPackages(PACKAGES, say), 'bin'), process.env.PATH].join(delimiter);
}

/** A podman whose containers and images all live in `folder`. Returns its `variables`, and a function that runs it. */
export async function privatePodman(folder) {
  const variables = {
    CONTAINERS_CONF: join(folder, 'containers.conf'),
    CONTAINERS_STORAGE_CONF: join(folder, 'storage.conf'),
  };
  const engine = `runtime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "file"\ntmp_dir = "${folder}/tmp"`;
  writeFileSync(variables.CONTAINERS_CONF, `[containers]\nlog_driver = "k8s-file"\n[engine]\n${engine}\n`);
  const storage = `driver = "vfs"\ngraphroot = "${folder}/graph"\nrunroot = "${folder}/run"`;
  writeFileSync(variables.CONTAINERS_STORAGE_CONF, `[storage]\n${storage}\n`);
  const podman = async (...args) => (await execa('podman', args, { env: variables })).stdout;

  const root = join(folder, 'root');
  for (const name of ['bin', 'root', 'etc', 'tmp']) mkdirSync(join(root, name), { recursive: true });
  copyFileSync('/bin/busybox', join(root, 'bin/busybox'));
  const applets = (await execa('/bin/busybox', ['--list'], { lines: true })).stdout;
  for (const applet of applets.filter((name) => name !== 'busybox')) symlinkSync('busybox', join(root, 'bin', applet));
  writeFileSync(join(root, 'etc/passwd'), 'root:x:0:0::/root:/bin/sh\n');
  await execa('tar', ['-cf', join(folder, 'root.tar'), '-C', root, '.']);
  await podman('import', '--change', 'ENV PATH=/bin', join(folder, 'root.tar'), IMAGE);
  return { variables, podman };
}
