// Real Vagrant, on the stand-in provider that needs no VM. Each Vagrantfile here logs that it was run.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { linesOf, toolsOf } from '../host-programs/support.js';
import { call, finish, inOrder, run } from '../model/server.js';
import { useCrew } from './crew.js';

const crew = useCrew();
const tool = toolsOf(crew);
const at = (...parts) => join(crew.project.folder, ...parts);
const runsIn = (folder) => [...new Set(linesOf(at(folder, 'runs')))];

const vagrantfile = (version) => `File.write(File.join(__dir__, "runs"), "${version}\\n", mode: "a")
require ${JSON.stringify(join(import.meta.dirname, '../host-programs/loopback-provider.rb'))}
Vagrant.configure("2") do |config|
  config.vm.provider :loopback
  config.vm.guest = :linux
  config.ssh.username = "${crew.a.ssh.user}"
  config.ssh.private_key_path = "${crew.a.ssh.key}"
end`;

beforeAll(() => {
  const { project, settings } = crew;
  const app = { vagrant: { dir: 'lab', provider: 'loopback' }, disposable: true };
  project.write('checkride.yaml', { ...settings, machines: { app } });
  project.write('lab/port', String(crew.a.port));
  project.env.VAGRANT_HOME = at('lab/vagrant-home');
});

test("a model's Vagrantfile runs only once a person has confirmed that content, in its job and in later ones", async () => {
  const { project, model } = crew;
  const write = (version, dir = '.') => call('vagrantfile', { dir, content: vagrantfile(version) });
  const replies = [
    [write('home', 'vagrant-home')],
    [write('first'), call('vagrant', { command: 'up' })],
    [write('second'), finish()],
  ];
  const requests = model.expect('Bring up a VM', inOrder(...replies));
  const goal = ['run', '--role', 'mechanic', '--goal', 'Bring up a VM', '--folder', 'lab'];
  const { job_id, blocked_by, exitCode } = await project.json(goal);
  expect(requests[1].results[0].text).toContain("is in Vagrant's own home");
  expect([exitCode, blocked_by]).toEqual([
    3,
    expect.stringContaining(`${at('lab/Vagrantfile')} was written by a model`),
  ]);
  await expect(crew.control(job_id, 'resume')).rejects.toThrow('An agent cannot confirm this');
  expect(runsIn('lab')).toEqual([]);

  await project.cli(['resume', job_id]);
  expect((await project.settled(job_id)).status).toBe('SUCCESS');
  expect(requests[2].results[1].text).toContain('Created, and the shell answers.');
  expect(readFileSync(at('lab/Vagrantfile'), 'utf8')).toBe(vagrantfile('second'));

  // The job is over, and has left content that nobody has read.
  await expect(tool('vagrant_destroy', { vm_name: 'app', confirm: true })).rejects.toThrow(`in job ${job_id}`);
  const unattended = await project.fly({ machine: 'app', on_blocked: 'fail', steps: [{ vagrant: 'status' }] });
  expect(unattended).toMatchObject({ status: 'FAILED', outcome: expect.stringContaining('checkride confirm') });
  const later = await project.fly({ machine: 'app', steps: [{ mechanic: [{ vagrant: 'status' }] }] });
  await expect(crew.control(later.job_id, 'resume')).rejects.toThrow('An agent cannot confirm this');
  expect([later.status, runsIn('lab')]).toEqual(['BLOCKED', ['first']]);

  await project.cli(['confirm', 'lab/Vagrantfile']);
  await crew.control(later.job_id, 'resume');
  expect([(await project.settled(later.job_id)).status, runsIn('lab')]).toEqual(['SUCCESS', ['first', 'second']]);
});

test("a pilot's edit through the guest waits as well", async () => {
  const { project, model } = crew;
  model.expect('Tweak it', inOrder([run(`echo '# from the guest' >> ${at('lab/Vagrantfile')}`), finish()]));
  const status = await project.fly({
    machine: 'app',
    on_blocked: 'fail',
    steps: [{ pilot: 'Tweak it' }, { vagrant: 'status' }],
  });
  expect(status.outcome).toContain(`changed while the pilot of job ${status.job_id} had its guest`);
});

test('a Vagrantfile that the settings do not name waits too, and a resume confirms only what was asked about', async () => {
  const { project, model } = crew;
  mkdirSync(at('stray'));
  project.write('stray/Vagrantfile', vagrantfile('asked about'));
  model.expect('Look at it', inOrder([finish()]));
  const steps = [
    { mechanic: 'Look at it', folder: 'stray', defines: 'web' },
    { vagrant: 'up', machine: 'web' },
  ];
  const { job_id, blocked_by } = await project.fly({ steps, preflight: 'off' });
  expect(blocked_by).toContain('is not named in checkride.yaml');
  project.write('stray/Vagrantfile', vagrantfile('swapped in'));
  await project.cli(['resume', job_id]);
  await crew.untilStatus(job_id, 'a new question', (status) => ![null, blocked_by].includes(status.blocked_by));
  await crew.control(job_id, 'cancel');
  await crew.untilStatus(job_id, 'the end', ({ status }) => status === 'CANCELLED');
  expect(runsIn('stray')).toEqual([]);
});
