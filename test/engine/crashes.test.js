// A real guest under QEMU. Each test counts, inside the guest, how often its command ran.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { kill, useGuest } from './guest.js';

const fixture = useGuest();
const { guest } = fixture;
let project, proxy;
beforeAll(() => void ({ project, proxy } = fixture));

const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => `${from + index}\n`).join('');

describe('in the middle of a command', () => {
  test.each([
    ['worker', 'vm', ({ worker }) => kill(worker)],
    ['server', 'vm', ({ temporal }) => kill(temporal)],
    ['everything', 'vm', ({ supervisor, temporal, worker }) => kill(supervisor, temporal, worker)],
    ['connection', 'relayed', () => proxy.drop()],
  ])('the death of the %s: it ran once, its output is whole, the job succeeds', async (name, machine, strike) => {
    const pids = await project.up();
    const install = `echo install >>${name}; seq 1 2000; sleep 3; seq 2001 4000; echo done >>${name}`;
    const job = await project.start({
      machine,
      steps: [{ run: `echo before >>${name}` }, { run: install }, { run: `echo after >>${name}` }],
      checks: [{ run: `echo $(cat ${name})`, equals: 'before install done after' }],
    });
    await project.untilOutput(job, '2-1', '2000\n');
    expect(project.events(job, 'step.ended')).toHaveLength(1);
    strike(pids);

    expect(await project.settled(job)).toMatchObject({ status: 'SUCCESS', verified: true });
    expect(project.output(job, '2-1')).toBe(numbers(1, 4000));
  });
});

describe('stopping a command', () => {
  const tree = 'sleep 901 & timeout 999 sleep 902 & sudo sleep 903 & sleep 1; echo up; wait';
  const survivors = () => guest('pgrep -c -f "^sleep 90[123]"');

  test("a cancel kills its whole tree, root's part too, and then cleans up", async () => {
    const job = await project.start({
      machine: 'vm',
      steps: [{ run: tree }],
      finally: [{ run: 'echo tidy >>cancelled' }],
    });
    await project.untilOutput(job, '1-1', 'up');
    await project.call('job_control', { job_id: job, action: 'cancel' });

    expect((await project.settled(job)).status).toBe('CANCELLED');
    expect(await survivors()).toBe('0');
    expect(await guest('cat cancelled')).toBe('tidy');
  });

  test('a timeout kills an elevated one', async () => {
    const status = await project.fly({
      machine: 'vm',
      steps: [{ run: `id -un; ${tree}`, elevated: true, timeout: '4s' }],
    });
    expect(status).toMatchObject({ status: 'FAILED', outcome: expect.stringContaining('Timed out after 4s') });
    expect(project.output(status.job_id, '1-1')).toMatch(/^root\n/);
    expect(await survivors()).toBe('0');
  });
});

/** What tells a guest that did not boot from an engine that did not notice. */
async function lastSigns(job) {
  const notes = project.events(job, 'note').map(({ at, text }) => `${at} ${text}`);
  const logs = ['serial.log', 'firmware.log', 'qemu.log'].map((name) => {
    const files = readdirSync(join(project.home, 'machines')).map((key) => join(project.home, 'machines', key, name));
    return `${name}: ${readFileSync(files.find(existsSync), 'latin1').slice(-1500)}`;
  });
  return [...notes, ...logs].join('\n');
}

describe('reboots', { timeout: 400_000 }, () => {
  test('a reboot under a command interrupts it, even one that then exits 0, and it is not run again', async () => {
    const command = "echo once >>rebooted; trap 'exit 0' TERM; sudo reboot; sleep 600 & wait";
    const steps = [{ run: command, timeout: '5m' }, { run: 'echo next >>rebooted' }];
    const { job_id, status, outcome } = await project.fly({ machine: 'vm', steps });
    expect([status, outcome], await lastSigns(job_id)).toEqual([
      'FAILED',
      expect.stringContaining('interrupted by reboot'),
    ]);
    expect(await guest('cat rebooted')).toBe('once');
  });
});
