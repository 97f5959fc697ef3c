import { afterAll, beforeAll, expect, test } from 'vitest';
import { Project, until } from '../support/project.js';
import { virtualBoxGuest } from '../support/virtualbox.js';

let guest, project;

beforeAll(async () => {
  guest = await virtualBoxGuest('Acme Guest');
  const { sshPort: port, user, key } = guest;
  project = new Project({ machines: { app: { virtualbox: 'Acme Guest', ssh: { port, user, key } } } }, guest.variables);
  await guest.createVm('No Entry');
});

afterAll(async () => {
  await project?.dispose();
  await guest?.cleanUp();
});

test('VMs are listed and found with or without an entry', async () => {
  expect((await project.call('vm_list')).machines).toMatchObject([
    { name: 'app', state: 'running' },
    { name: 'No Entry', state: 'off' },
  ]);
  for (const vm_name of ['acme guest', guest.uuid.slice(0, 8)])
    expect((await project.call('vm_info', { vm_name })).name).toBe('app');
});

test("restoring another job's snapshot asks first", async () => {
  const snapshot = { vm_name: 'no entry', name: 'clean' };
  expect((await project.call('vm_snapshot', snapshot)).status).toBe('SUCCESS');
  await expect(project.call('vm_snapshot', { ...snapshot, action: 'restore' })).rejects.toThrow(
    /not marked "disposable".*"confirm": true/,
  );
  const { job_id, status } = await project.fly({ machine: 'No Entry', steps: [{ restore: 'clean' }] });
  await project.call('job_control', { job_id, action: 'resume' });
  expect([status, (await project.settled(job_id)).status]).toEqual(['BLOCKED', 'SUCCESS']);
});

test(
  'a whole job survives the death of the engine, and one that names the VM by UUID waits for it',
  { timeout: 900_000 },
  async () => {
    const { worker, temporal } = await project.up();
    project.write('install.sh', 'echo install >>runs; echo begun; sleep 6; echo ended\n');
    const job = await project.start({
      machine: 'app',
      steps: [
        'start',
        { upload: { from: 'install.sh', to: 'install.sh' } },
        { run: '. ./install.sh', shell: 'sh' },
        { snapshot: 'installed' },
      ],
      checks: [{ run: 'cat runs', shell: 'sh', equals: 'install' }],
      finally: ['stop'],
    });
    const next = await project.start({ machine: guest.uuid, steps: ['stop'] });
    await until('the install', () => project.output(job, '3-1').includes('begun'), 600_000);
    for (const pid of [worker, temporal]) process.kill(pid, 'SIGKILL');

    expect(await project.settled(job)).toMatchObject({ status: 'SUCCESS', verified: true });
    expect(project.output(job, '3-1')).toBe('begun\nended\n');
    await project.settled(next);
    expect(project.events(next, 'step.ended')).toMatchObject([{ outcome: { summary: 'Already off.' } }]);
  },
);
