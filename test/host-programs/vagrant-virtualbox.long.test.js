// Real Vagrant on real VirtualBox. The tests follow one VM through its life, so they run in order.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ensureVagrantLab } from '../lab/vagrant.js';
import { Project, until } from '../support/project.js';
import { virtualBoxHome } from '../support/virtualbox.js';
import { killWorker, reattachments, toolsOf } from './support.js';

const SLOW = 900_000;
const fixture = {};
const call = toolsOf(fixture);
let project, home, squatter, job;
let knocks = 0;

const vagrantfile = (box, port) => `
Vagrant.configure("2") do |config|
  config.vm.box = "lab"
  config.vm.box_url = "file://${box}"
  config.vm.define "web"
  config.vm.network "forwarded_port", id: "ssh", guest: 22, host: ${port}, host_ip: "127.0.0.1", auto_correct: true
  config.vm.provider("virtualbox") { |vb| vb.name = "petpoll web" }
  config.vm.provision "shell", privileged: false, inline: <<~SCRIPT
    #!/bin/sh
    echo ran >>provisioned
    echo installing
    [ -e broken ] && exit 7
    sleep 5
  SCRIPT
end`;

beforeAll(async () => {
  const { box, bin } = await ensureVagrantLab(console.error);
  home = await virtualBoxHome();
  await home.manage('setproperty', 'machinefolder', home.folder);
  // The port that the Vagrantfile asks for is taken, so Vagrant corrects it.
  squatter = createServer((socket) => socket.on('data', () => knocks++).on('error', () => undefined)).listen(
    0,
    '127.0.0.1',
  );
  await once(squatter, 'listening');
  project = fixture.project = new Project(
    { machines: { app: { vagrant: { dir: '.', name: 'web' } } } },
    { ...home.variables, PATH: [bin, home.variables.PATH].join(delimiter), VAGRANT_HOME: join(home.folder, 'vagrant') },
  );
  project.write('Vagrantfile', vagrantfile(box, squatter.address().port));
}, SLOW);
afterAll(async () => {
  squatter.close();
  await project.dispose();
  await home.cleanUp();
});

const printed = (text) => () => ['1-1', '2-1'].some((op) => project.output(job, op).includes(text));
const vms = async () => (await home.manage('list', 'vms')).split('\n').filter(Boolean);

test(
  'the worker is killed during up and again during provisioning: one VM, provisioned once',
  { timeout: SLOW },
  async () => {
    expect(await call('vm_info', { vm_name: 'app' })).toMatchObject({
      state: 'absent',
    });
    job = await project.start({
      machine: 'app',
      steps: [{ vagrant: 'up' }, { vagrant: 'provision' }, { run: 'touch broken' }],
      checks: [{ run: 'cat provisioned', equals: 'ran' }],
    });
    await until('the import', printed('Importing base box'), SLOW);
    await killWorker(project);
    await until('the boot', printed('Waiting for machine to boot'), SLOW);

    // Both of its names are one machine with one lease, and status answers while Vagrant holds its lock.
    expect((await call('vagrant_status')).machines).toMatchObject([
      { state: 'running', virtualbox_name: 'petpoll web', held_by: job },
    ]);
    expect((await call('vm_list')).machines).toMatchObject([{ name: 'app', held_by: job }]);
    for (const vm_name of ['web', 'petpoll web'])
      await expect(call('vm_stop', { vm_name })).rejects.toThrow(`app is held by job ${job}`);

    await until('the provisioner', printed('Running: inline script'), SLOW);
    await killWorker(project);
    expect(await project.settled(job)).toMatchObject({ status: 'SUCCESS', verified: true });
    expect(reattachments(project, job)).toBe(2);
    expect(await vms()).toEqual([expect.stringContaining('"petpoll web"')]);
    expect(project.output(job, '1-1')).toContain('Fixed port collision');
    expect(knocks).toBe(0);
  },
);

test('a failed provisioner is never reported as success on retry', { timeout: SLOW }, async () => {
  for (const tool of ['vagrant_provision', 'vagrant_up']) {
    const status = await project.settled((await call(tool, { vm_name: 'petpoll web' })).job_id);
    expect(status).toMatchObject({ status: 'FAILED', outcome: expect.stringContaining('non-zero exit status') });
  }
  expect((await call('vagrant_status')).machines).toMatchObject([{ provisioned: 'failed' }]);
  expect((await call('vm_run', { vm_name: 'web', command: 'cat provisioned' })).stdout).toBe('ran\nran\nran\n');
});

test(
  'a project that knows only the VirtualBox name shares the lease; halt and a confirmed destroy leave nothing',
  { timeout: SLOW },
  async () => {
    const holder = await project.start({
      machine: 'app',
      steps: [{ confirm: 'Go on?' }, { vagrant: 'halt', force: true }, { vagrant: 'destroy' }],
    });
    await project.settled(holder);
    const elsewhere = project.write('elsewhere/checkride.yaml', { version: 1 });
    expect(await project.json(['--config', elsewhere, 'call', 'vm_info', '{"vm_name":"petpoll web"}'])).toMatchObject({
      held_by: holder,
    });
    await project.cli(['resume', holder]);
    await until(
      'the question',
      async () => (await project.status(holder)).blocked_by?.includes('vagrant destroy'),
      SLOW,
    );
    expect((await call('vagrant_status')).machines).toMatchObject([{ state: 'off', address: null }]);
    await project.cli(['resume', holder, '--question', (await project.status(holder)).question_id]);
    await until('the end', async () => (await project.status(holder)).phase === 'finished', SLOW);
    expect((await project.status(holder)).status).toBe('SUCCESS');
    expect(await vms()).toEqual([]);
  },
);
