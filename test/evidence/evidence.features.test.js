// The black boxes of real jobs, on loopback OpenSSH, through the command line.
import { appendFileSync, cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { finish, inOrder, run } from '../model/server.js';
import { held, useCockpit } from '../pilot/cockpit.js';
import { Project, until } from '../support/project.js';
import { withTemporal } from '../support/temporal.js';
import { editLines, flipByte } from './boxes.js';

const cockpit = useCockpit();
const boxOf = (job) => join(cockpit.project.home, 'jobs', job);
const eventsOf = (job) => join(boxOf(job), 'events', `${cockpit.project.events(job)[0].stream}.jsonl`);
const sealed = (job) => until('the seal', () => existsSync(eventsOf(job).replace(/jsonl$/, 'seal')));

async function faultsAfter(job, tamper, child = job) {
  const copy = join(cockpit.project.folder, 'untouched');
  cpSync(boxOf(child), copy, { recursive: true });
  tamper();
  const { exitCode, problems } = await cockpit.project.json(['verify', job]);
  cpSync(copy, boxOf(child), { recursive: true });
  rmSync(copy, { recursive: true });
  return [exitCode, ...problems.map(({ what, item, path }) => `${what} ${item} ${path}`)];
}

test("a pilot's false claim stands apart from the verdict, and its transcript and downloads are verified", async () => {
  const goal = 'Make the file';
  const plan = {
    machine: 'box',
    steps: [{ run: 'echo log > a.log' }, { download: 'a.log' }, { pilot: goal }],
    checks: [{ name: 'made', run: 'cat made' }],
  };
  const { job_id, status } = await cockpit.fly(goal, inOrder([run('echo hm')], [finish('It is made.')]), { plan });
  expect(status).toBe('FAILED');
  const { stdout, exitCode } = await cockpit.project.cli(['report', job_id, '--format', 'markdown']);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(
    /^## ❌ Failed[^]*no part of the verdict\s+```text\nIt is made\.\n```\s+Contradicted: 1 check failed\.\s+Spent: \d+ of 200 turns/,
  );

  await sealed(job_id);
  expect(await cockpit.project.json(['verify', job_id])).toMatchObject({
    exitCode: 0,
    ok: true,
    sealed: true,
    notes: [],
  });
  for (const [item, path] of [
    ['transcript', 'transcript/0001.jsonl'],
    ['download', 'files/2-1/a.log'],
  ])
    expect(await faultsAfter(job_id, () => flipByte(join(boxOf(job_id), path), 1))).toEqual([
      1,
      `changed ${item} ${path}`,
    ]);
});

test('a write that a killed worker tore is recovered', async () => {
  const { project, sshd } = cockpit;
  const job = await project.start({ machine: 'box', steps: [{ run: held('torn') }] });
  await project.untilOutput(job, '1-1', 'begun');
  await project.cli(['down']);
  appendFileSync(eventsOf(job), '{"v":1,"stream":"');
  expect(await project.json(['verify', job])).toMatchObject({ exitCode: 0, notes: [expect.stringContaining('torn')] });
  expect((await project.json(['prune', '--max-age', '0', '--dry-run'])).spared).toContainEqual(
    expect.objectContaining({ id: job }),
  );
  sshd.write('torn.go');
  expect(await project.json(['wait', job])).toMatchObject({ status: 'SUCCESS' });
  await sealed(job);
  expect(await project.json(['verify', job])).toMatchObject({ exitCode: 0, sealed: true, notes: [] });
});

test("a mission's report and check cover its children, here and in a home that has never had an engine", async () => {
  const { project } = cockpit;
  const branch = (equals) => ({
    steps: [{ run: 'echo 2.0 > version' }],
    checks: [{ name: 'version', run: 'cat version', equals }],
  });
  const mission = await project.fly({
    machine: 'box',
    steps: [{ parallel: { fresh: branch('2.0'), upgrade: branch('3.0') } }],
  });
  const [job, child] = [mission.job_id, mission.children[1].job_id];
  await Promise.all([job, child].map(sealed));
  expect(await faultsAfter(job, () => rmSync(boxOf(child), { recursive: true }), child)).toEqual([
    1,
    `removed job ../${child}`,
  ]);
  const [, fault] = await faultsAfter(job, () => editLines(eventsOf(child), (lines) => lines.splice(1, 1)), child);
  expect(fault).toContain(`removed event ../${child}/events`);

  const elsewhere = new Project();
  onTestFinished(() => elsewhere.dispose());
  const { path } = await project.json(['export', job]);
  expect(await elsewhere.json(['import', path])).toMatchObject({ exitCode: 0, job_id: job, imported: { length: 3 } });
  expect(await elsewhere.json(['status', job])).toMatchObject({ status: 'FAILED', children: mission.children });
  expect(await elsewhere.json(['verify', job])).toMatchObject({ exitCode: 0, jobs: { length: 3 } });
  const html = readFileSync((await elsewhere.json(['report', job, '--out', 'r.html'])).path, 'utf8');
  expect(html).toMatch(/class="cause"[^]{0,300}upgrade[^]{0,600}3\.0[^]{0,300}2\.0/);
  expect(existsSync(join(elsewhere.home, 'temporal'))).toBe(false);
});

test('a key does not run its job again once the job is removed, by the engine or by hand, and forgotten', async () => {
  const { project, sshd } = cockpit;
  const planOf = (key) => ({ machine: 'box', steps: [{ run: `echo run >> ${key}` }] });
  const fly = (key) => project.fly(planOf(key), { key });
  const [pruned, deleted] = [await fly('pruned'), await fly('deleted')];
  const running = await project.start({ steps: [{ confirm: 'Go on?' }] });
  await project.settled(running);
  await until('the machine', async () => (await project.call('vm_list')).machines[0].held_by === null);
  await withTemporal(project, { keys: true }, async (client) => {
    for (const { job_id: workflowId } of [pruned, deleted]) {
      await client.workflow.getHandle(workflowId).result();
      await client.workflowService.deleteWorkflowExecution({ namespace: 'default', workflowExecution: { workflowId } });
    }
    for (const { job_id } of [pruned, deleted])
      await until('Temporal to forget', () =>
        client.workflow
          .getHandle(job_id)
          .describe()
          .then(
            () => false,
            () => true,
          ),
      );
  });
  rmSync(boxOf(deleted.job_id), { recursive: true });
  await project.cli(['retention', '--max-size', '0']);
  onTestFinished(() => project.cli(['retention', '--off']));
  await cockpit.kill('worker');
  await until('the new worker to prune', () => !existsSync(boxOf(pruned.job_id)));

  expect(await fly('pruned')).toMatchObject({
    job_id: pruned.job_id,
    status: 'SUCCESS',
    next: expect.stringContaining('Retention'),
  });
  await expect(fly('deleted')).rejects.toThrow('It was not run again');
  await expect(project.fly(planOf('other'), { key: 'pruned' })).rejects.toThrow('with another plan');
  expect([sshd.read('pruned'), sshd.read('deleted')].map((text) => text.trim())).toEqual(['run', 'run']);
  expect((await project.status(running)).status).toBe('BLOCKED');
});
