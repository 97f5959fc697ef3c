// One system is installed from an ISO, and the later tests use it, because each boot is slow.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { lastClaim } from '../../dist/host/primitives/claims.js';
import { listIfPresent } from '../../dist/host/primitives/files.js';
import { unusedPort } from '../support/ports.js';
import { Project, until } from '../support/project.js';
import { ensureInstaller } from './installer/index.js';
import { disksIn, processesIn } from './traces.js';

const acme = (version, migration) => `#!/bin/sh
case $1 in
  version) echo ${version} ;;
  add) echo "$2" >>/srv/acme/${version === 1 ? 'notes' : 'notes.v2'} ;;
  list) cat /srv/acme/${version === 1 ? 'notes' : 'notes.v2'} ;;
  setup) mkdir -p /srv/acme; cp "$0" /bin/acme; chmod 755 /bin/acme; ${migration} ;;
esac
`;

let project, iso, key;
const run = (command) => project.call('vm_run', { vm_name: 'fresh', command });
const succeeds = (status) => expect(status, status.outcome).toMatchObject({ status: 'SUCCESS' });

beforeAll(async () => {
  ({ iso, key } = await ensureInstaller(console.error));
  const guest = { ephemeral: { from: 'fresh', snapshot: 'installed' }, qemu: { networks: ['lab'] } };
  project = new Project({ machines: { server: guest, client: guest } });
  await project.offer('all');
});

afterAll(() => project?.dispose());

test('from a blank disk: install a system, snapshot it, install version 1, upgrade, and the data is kept', async () => {
  project.write('hostname', 'answered\n');
  project.write('acme-1.sh', acme(1, ':'));
  project.write('acme-2.sh', acme(2, 'mv /srv/acme/notes /srv/acme/notes.v2'));
  project.write('reference/fact.txt', 'from the host');
  mkdirSync(join(project.folder, 'results'));
  const create = {
    ...{ hypervisor: 'qemu', iso, disk_size: '256M', memory: 256, tpm: true, network: 'isolated' },
    answer_files: { hostname: './hostname', authorized_keys: `${key}.pub` },
    ssh: { user: 'root', key },
  };
  const shared_folders = [
    { name: 'reference', path: './reference', read_only: true },
    { name: 'results', path: './results' },
  ];
  const status = await project.fly({
    machine: 'fresh',
    steps: [
      { create },
      { start: { wait: false } },
      { wait: { serial: 'The system is installed' }, timeout: '3m' },
      'stop',
      'eject',
      { snapshot: 'installed' },
      { configure: { shared_folders } },
      'start',
      { upload: { from: 'acme-1.sh', to: 'setup.sh' } },
      { run: 'sh setup.sh setup && acme add "first note"' },
      { check: { run: 'acme version', equals: '1' } },
      { upload: { from: 'acme-2.sh', to: 'setup.sh' } },
      { run: 'sh setup.sh setup' },
    ],
    checks: [
      { name: 'answer files were read', run: 'hostname', equals: 'answered' },
      { name: 'upgraded', run: 'acme version', equals: '2' },
      { name: 'data kept', run: 'acme list', equals: 'first note' },
    ],
  });
  succeeds(status);
  expect(status.verified).toBe(true);
}, 400_000);

test('a later call finds it by name, with its address, its TPM and its discs', async () => {
  expect(await project.call('vm_info', { vm_name: 'FRESH' })).toMatchObject({
    addresses: expect.arrayContaining(['10.0.2.15']),
    disposable: false,
    media: [{ file: null }, { file: expect.stringMatching(/answers\.iso$/) }],
    snapshots: [{ name: 'installed', parent: null, current: true }],
  });
  expect((await run('cat /sys/class/tpm/tpm0/tpm_version_major')).stdout).toBe('2\n');
});

test('the guest reads a disc that is inserted while it runs, and loses it when it is ejected', async () => {
  await project.call('machine_media', { vm_name: 'fresh', action: 'insert', iso });
  const mount = 'for try in 1 2 3; do mount -t iso9660 -o ro /dev/sr0 /mnt && break; done; ls /mnt';
  expect((await run(mount)).stdout).toContain('system.tar');
  const { media } = await project.call('machine_media', { vm_name: 'fresh', action: 'eject' });
  expect(media[0]).toEqual({ drive: 1, file: null });
  expect((await run('umount /mnt; dd if=/dev/sr0 of=/dev/null count=1')).stderr).toMatch(/No medium/);
});

test('a shared folder can be written, unless it is read-only', async () => {
  const { stdout, stderr } = await run(`for module in /modules/sharing/*; do insmod $module; done
    for share in reference results; do mkdir /mnt/$share; mount -t 9p -o trans=virtio $share /mnt/$share; done
    cat /mnt/reference/fact.txt; echo guest >/mnt/results/out.txt; echo guest >/mnt/reference/out.txt || true
    umount /mnt/reference /mnt/results`);
  expect([stdout, stderr]).toEqual(['from the host', expect.stringContaining('Read-only file system')]);
  expect(readFileSync(join(project.folder, 'results/out.txt'), 'utf8')).toBe('guest\n');
  expect(existsSync(join(project.folder, 'reference/out.txt'))).toBe(false);
});

test('a port is forwarded to the running guest, and closed again', async () => {
  const host = await unusedPort();
  await run('httpd -p 80 -h /etc');
  await project.call('machine_configure', { vm_name: 'fresh', forwards: [{ host, guest: 80 }] });
  const page = () => fetch(`http://127.0.0.1:${host}/hostname`).then((response) => response.text());
  expect(await page()).toBe('answered\n');
  await project.call('machine_configure', { vm_name: 'fresh', remove: { forwards: [host] } });
  await expect(page()).rejects.toThrow('fetch failed');
});

test('its memory is saved and restored with the TPM, and a pause loses nothing', async () => {
  const status = await project.fly({
    machine: 'fresh',
    steps: [{ snapshot: 'warm' }, { run: 'acme add later' }, { restore: 'warm' }, 'pause', 'resume'],
    checks: [{ run: 'acme list', equals: 'first note' }],
  });
  succeeds(status);
});

test('a reset returns when the shell answers from a new boot', async () => {
  const run = 'sync; cat /proc/sys/kernel/random/boot_id';
  const steps = [{ run, save: 'boot' }, 'reset', { check: { run, not_contains: '{{saved.boot}}' } }];
  succeeds(await project.fly({ machine: 'fresh', steps, finally: [{ stop: { force: true } }] }));
});

test.each(['unix', 'tcp'])(
  'two ephemeral clones talk over %s sockets, also after their switch is killed, and leave nothing',
  async (sockets) => {
    const isExport = (disk) => disk.includes('export-');
    const before = disksIn(project.home).filter((disk) => !isExport(disk));
    const address = (machine, number) => ({
      machine,
      run: `ip addr add 192.168.7.${number}/24 dev eth1; ip link set eth1 up`,
    });
    const fetches = {
      machine: 'client',
      run: 'wget -q -O - http://192.168.7.1/hostname',
      equals: 'answered',
      within: '1m',
    };
    const plan = project.write('pair.yaml', {
      steps: [
        ...['server', 'client'].map((machine) => ({ machine, start: { wait: false } })),
        ...['server', 'client'].map((machine) => ({ machine, start: {} })),
        ...[address('server', 1), address('client', 2), { machine: 'server', run: 'httpd -p 80 -h /etc' }],
        { check: fetches },
        { check: { name: 'a clone of the snapshot', machine: 'client', run: 'test ! -e /bin/acme' } },
        { confirm: 'Go on?' },
      ],
      checks: [fetches],
    });
    const { job_id: job } = await project.json(['run', plan, '--detach'], { env: { CHECKRIDE_QEMU_SOCKETS: sockets } });
    expect(await project.settled(job)).toMatchObject({
      status: 'BLOCKED',
      blocked_by: expect.stringContaining('Go on?'),
    });
    expect((await project.call('vm_info', { vm_name: 'client' })).addresses).toContain('192.168.7.2');
    const networks = join(project.home, 'machines/networks');
    process.kill(lastClaim(join(networks, listIfPresent(networks)[0], 'lock')).process.pid, 'SIGKILL');
    await project.call('job_control', { job_id: job, action: 'resume' });
    await until('the job to go on', async () => (await project.status(job)).status !== 'BLOCKED');

    succeeds(await project.settled(job));
    expect(disksIn(project.home).filter((disk) => !before.includes(disk))).toEqual([
      expect.stringContaining('export-'),
    ]);
    await expect.poll(() => processesIn(join(project.home, 'machines')), { timeout: 5000 }).toEqual([]);
  },
);
