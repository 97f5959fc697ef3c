// Real hypervisors, and no guest with a system: the gate stands before anything boots.
import { chmodSync, existsSync, truncateSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { unusedPort } from '../support/ports.js';
import { Project } from '../support/project.js';
import { virtualBoxHome } from '../support/virtualbox.js';

let project, virtualBox, port, squatter;
const control = (job_id, action) => project.call('job_control', { job_id, action });
const boot = (machine, more) => ({ machine, steps: ['start'], finally: [{ stop: { force: true } }], ...more });

/** Runs the plan with stand-ins for programs first on PATH, and returns why it did not pass the gate. */
async function findingsOf(plan, programs = {}) {
  for (const [name, script] of Object.entries(programs))
    chmodSync(project.write(`bin-${name}/${name}`, `#!/bin/sh\n${script}\n`), 0o755);
  const own = Object.keys(programs).map((name) => join(project.folder, `bin-${name}`));
  const others = project.env.PATH.split(delimiter).filter((folder) => !existsSync(join(folder, 'packer')));
  const PATH = [...own, ...others].join(delimiter);
  project.write('plan.yaml', { ...plan, on_blocked: 'fail' });
  const { outcome, job_id } = await project.json(['run', 'plan.yaml'], { env: { PATH } });
  expect(project.events(job_id, 'step.started')).toEqual([]);
  return outcome;
}

beforeAll(async () => {
  virtualBox = await virtualBoxHome();
  await virtualBox.createVm('left-over');
  port = await unusedPort();
  squatter = createServer().listen(port, '127.0.0.1');
  const qemu = { disk: 'blank.raw', memory: 32 };
  const machines = {
    small: { qemu },
    crowded: { qemu: { ...qemu, forwards: [{ host: port, guest: 80 }] } },
    huge: { qemu: { ...qemu, memory: 4 * 1024 * 1024 } },
    boxed: { vagrant: { dir: 'site' } },
  };
  project = new Project({ machines, packer: { base: { template: 'base.pkr.hcl' } } }, virtualBox.variables);
  project.write('blank.raw', Buffer.alloc(1024 * 1024));
  project.write('base.pkr.hcl', '');
  project.write(
    'site/Vagrantfile',
    'Vagrant.configure("2") { |c| c.vm.provider("virtualbox") { |vb| vb.name = "left-over" } }',
  );
});

afterAll(async () => {
  squatter.close();
  await project.dispose();
  await virtualBox.cleanUp();
});

test('a taken port holds the job at a gate, which a cancel leaves untouched and a retry looks at again', async () => {
  const cancelled = await project.fly(boot('crowded'));
  expect(cancelled).toMatchObject({
    status: 'BLOCKED',
    blocked_by: expect.stringContaining(`Port ${port}, which crowded`),
  });
  await control(cancelled.job_id, 'cancel');
  expect(await project.settled(cancelled.job_id)).toMatchObject({ outcome: 'Cancelled at the preflight.' });
  expect(project.events(cancelled.job_id, 'step.started')).toEqual([]);

  const { job_id } = await project.fly(boot('crowded'));
  await new Promise((resolve) => squatter.close(resolve));
  await control(job_id, 'retry');
  expect(await project.settled(job_id)).toMatchObject({ status: 'SUCCESS' });
});

test('resume goes on regardless, and "warn" only lists the finding', async () => {
  const steps = [{ wait: '0s' }, { check: { http: `http://127.0.0.1:${port}/` } }, 'start'];
  const { job_id, blocked_by } = await project.fly({ machine: 'huge', steps });
  expect(blocked_by).toMatch(/Starting huge takes .* of memory, and the host has/);
  await control(job_id, 'resume');
  expect((await project.settled(job_id)).outcome).toContain('Failed at step 2');
  const warned = await project.fly({ machine: 'huge', steps, preflight: 'warn' });
  expect(warned.outcome).toContain('Failed at step 2');
  expect(warned.issues.join()).toContain('Preflight: Starting huge');
});

test('a disk that would not fit is found before it is copied', async () => {
  truncateSync(project.write('vast.raw', ''), 8 * 1024 ** 4);
  const plan = { machine: 'copy', steps: [{ create: { disk: 'vast.raw', hypervisor: 'qemu' } }] };
  expect(await findingsOf(plan)).toMatch(/has .* free, and the job needs about/);
});

test('names that an earlier run left are found', async () => {
  const create = { disk: 'blank.raw' };
  expect(await findingsOf({ machine: 'left-over', steps: [{ create }] })).toContain('left-over already exists');
  const ran = join(project.folder, 'ran');
  expect(await findingsOf({ machine: 'boxed', steps: [{ vagrant: 'up' }] }, { vagrant: `touch ${ran}` })).toContain(
    'names a VM "left-over", and VirtualBox has one',
  );
  expect(existsSync(ran)).toBe(false);
});

test('a tool that is missing or too old is named', async () => {
  const programs = { 'qemu-system-x86_64': 'echo "QEMU emulator version 5.2.0 (Debian 1:5.2+dfsg-11)"' };
  const outcome = await findingsOf({ machine: 'small', steps: [{ packer: 'base' }, 'start'] }, programs);
  expect(outcome).toContain('QEMU is at 5.2.0, and this job needs 6.0');
  expect(outcome).toContain('Packer was not found');
});

test('KVM with running VMs is named before VirtualBox is asked', async () => {
  const lsmod = 'echo "Module Size Used by"; echo "kvm_amd 155648 4"; echo "kvm 1146880 1 kvm_amd"';
  expect(await findingsOf(boot('left-over'), { lsmod })).toContain(
    "KVM holds the processor, so VirtualBox cannot start a VM. Stop KVM's VMs.",
  );
});
