// On the real guest. A host reboot is: the engine and the QEMU process are killed.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { lastClaim } from '../../dist/host/primitives/claims.js';
import { terminate } from '../../dist/host/primitives/processes.js';
import { startReceiver } from '../inspector/receiver.js';
import { practiceVm } from '../support/practice-vm.js';
import { Project, until } from '../support/project.js';
import { having, killEngine, newsOf, pauseAndSettle, untilRuns } from './support.js';

let project, receiver, pids;

beforeAll(async () => {
  const { disk, key, user } = await practiceVm();
  receiver = await startReceiver();
  const vm = { qemu: { disk, memory: 192, network: 'isolated' }, ssh: { user, key } };
  project = new Project({ machines: { vm }, notify: { team: { url: receiver.url } } });
  pids = await project.up();
});
afterAll(async () => {
  await project.dispose();
  receiver.stop();
});

async function rebootHost() {
  await killEngine(pids);
  const machine = readdirSync(join(project.home, 'machines')).find((key) =>
    existsSync(join(project.home, 'machines', key, 'runs')),
  );
  await terminate(lastClaim(join(project.home, 'machines', machine, 'runs')).process, 0);
  pids = await project.up();
}

test('after a host reboot a job says so, goes back to its last snapshot and carries on', async () => {
  const job = await project.start({
    ...{ machine: 'vm', on_blocked: 'fail', record: false, prove: true },
    steps: [
      'start',
      { run: 'echo one >> tally' },
      { snapshot: 'halfway' },
      { run: 'echo two >> tally; sync' },
      { check: { name: 'two', run: 'grep two tally' } },
      { run: 'echo three >> tally; sync; echo installing; sleep 8' },
    ],
    checks: [{ name: 'each once', run: 'xargs < tally', equals: 'one two three' }],
  });
  await until('step 6', () => project.output(job, '6-1').includes('installing'), 300_000);
  await rebootHost();
  const status = await project.settled(job);
  expect(status).toMatchObject({ status: 'SUCCESS', steps_done: 6, proof: [{ before: 'failed' }] });
  expect(status.outcome).toContain('went back to a snapshot once');
  expect(status.issues).toEqual([expect.stringContaining('vm went off while the engine was down')]);
  expect(status.checks.map(({ name }) => name)).toEqual(['two', 'each once']);
  expect(
    project
      .events(job, 'step.started')
      .map(({ op }) => op)
      .join(' '),
  ).toBe('1-1 before.checks.1-1 2-1 3-1 4-1 5-1 6-1 back.3-1 4-2 5-2 6-2 checks.1-2');
  expect((await project.json(['verify', job])).exitCode).toBe(0);
}, 400_000);

test('a schedule fires across an engine restart, and tells once that the verdict flipped', async () => {
  const plan = { machine: 'vm', record: false, steps: [{ run: 'echo ran >> runs' }] };
  const plan_path = project.write('nightly.yaml', { ...plan, checks: [{ run: 'test "$(wc -l < runs)" -le 1' }] });
  await project.call('schedule_set', { name: 'nightly', plan_path, every: '8s', overlap: 'queue_all' });
  const [first] = await untilRuns(project, 'nightly', 'a success', having('SUCCESS'));
  await killEngine(pids);
  const missedAt = Math.ceil(Date.now() / 8000) * 8000;
  await until('a due time with no engine', () => Date.now() > missedAt);
  pids = await project.up();
  await untilRuns(
    project,
    'nightly',
    'two failures',
    (runs) => having('FAILED', 2)(runs) && Date.parse(runs.at(-1).due) >= missedAt,
  );
  const runs = await pauseAndSettle(project, 'nightly');
  await project.call('schedule_control', { name: 'nightly', action: 'remove' });
  expect(runs.map(({ due }) => Date.parse(due))).toEqual(runs.map((_, index) => Date.parse(first.due) + index * 8000));
  const { job_id, stdout } = await project.call('vm_run', { vm_name: 'vm', command: 'wc -l < runs' });
  const earlier = (await project.call('job_list', { limit: 100 })).jobs.filter(
    (job) => job.name === 'nightly' && job.job_id < job_id,
  );
  expect(Number(stdout)).toBe(earlier.length);
  expect(newsOf(receiver, 'nightly', 'verdict').map(({ body }) => body.data)).toMatchObject([
    { previous: 'SUCCESS', status: 'FAILED', job_id: runs[1].job_id },
  ]);
}, 300_000);

test('with no snapshot since it began, a job that lost its machine fails as the infrastructure, and is run again', async () => {
  const steps = [{ restore: 'halfway' }, { run: 'echo installing; sleep 8' }];
  const job_id = await project.start({ machine: 'vm', record: false, retries: 1, steps });
  await project.untilOutput(job_id, '2-1', 'installing');
  await rebootHost();
  const status = await project.settled(job_id);
  expect(status.outcome).toMatch(/vm went off while the engine was down.*taken no snapshot/);
  expect(await project.call('job_inspect', { job_id, size: 'quick' })).toMatchObject({
    class: 'infrastructure',
    cause: 'host_reboot',
  });
  expect(await project.settled(status.retried_as)).toMatchObject({ status: 'SUCCESS', flaky: true });
}, 300_000);
