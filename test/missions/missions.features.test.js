import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { call, finish, inOrder, run } from '../model/server.js';
import { until } from '../support/project.js';
import { isRunning } from '../support/shell-project.js';
import { withTemporal } from '../support/temporal.js';
import { held, useCrew } from './crew.js';

const crew = useCrew();
const rows = ({ children }) => children.map(({ name, status }) => `${name}: ${status}`);
const specOf = (job) => JSON.parse(readFileSync(join(crew.project.home, 'jobs', job, 'job.json'), 'utf8'));

/** Two branches that hold a command each, with clean-up in both and in their parent. */
const twoHeld = (name, more = {}) => ({
  steps: [
    {
      parallel: Object.fromEntries(
        ['a', 'b'].map((machine) => [
          machine,
          {
            machine,
            steps: [{ run: held(name) }, { run: `touch ${name}.after` }],
            finally: [{ run: `touch ${name}.tidy` }],
          },
        ]),
      ),
      ...more,
    },
  ],
  finally: [{ run: `test -e ${name}.tidy && touch ${name}.root`, machine: 'a' }],
});

async function startHeld(name, plan = twoHeld(name)) {
  const job = await crew.project.start(plan);
  await until('both commands', () => ['a', 'b'].every((each) => crew.has(each, name) && crew[each].read(name)));
  return job;
}

const release = (name) => ['a', 'b'].forEach((machine) => crew[machine].write(`${name}.go`));
const stillRunning = (name) => ['a', 'b'].filter((machine) => isRunning(crew[machine].read(name)));
const tidied = (name) => [crew.has('a', `${name}.tidy`), crew.has('b', `${name}.tidy`), crew.has('a', `${name}.root`)];

describe('a mission', () => {
  test('gives one verdict for its children, which run side by side and share values and secrets', async () => {
    const { project, a, b } = crew;
    const meet = (other) => `touch here; until [ -e ${other.home}/here ]; do sleep 0.05; done`;
    project.write('mission.yaml', {
      machine: 'a',
      steps: [
        { mechanic: ['start', { run: 'echo stage', save: 'stage' }] },
        {
          parallel: {
            server: [{ run: meet(b) }, { run: 'echo {{saved.stage}}-a', save: 'left' }],
            client: {
              machine: 'b',
              steps: [{ run: meet(a) }],
              checks: [{ name: 'token', run: 'printf %s {{secrets.TOKEN}} | wc -c', equals: '22' }],
            },
          },
        },
      ],
      checks: [
        {
          name: 'across',
          run: 'echo {{saved.left}} {{secrets.TOKEN}}',
          machine: 'b',
          equals: 'stage-a {{secrets.TOKEN}}',
        },
      ],
    });
    const { stdout, stderr, exitCode } = await project.cli(['run', 'mission.yaml', '--junit', 'junit.xml']);
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining('5 steps done and 2 checks passed.')]);
    expect(stderr).toContain('[server]   | stage-a');
    const job = /JOB_ID: (\S+)/.exec(stdout)[1];
    const status = await project.status(job);
    expect(rows(status)).toEqual(['mechanic: SUCCESS', 'server: SUCCESS', 'client: SUCCESS']);
    expect(status).toMatchObject({ verified: true, checks: [{ name: 'client: token' }, { name: 'across' }] });
    const [mechanic, , client] = status.children.map(({ job_id }) => job_id);
    expect(stdout).toContain(`SUCCESS: client (pilot job ${client})`);
    expect(specOf(mechanic)).toMatchObject({ role: 'mechanic', root: job, parent: job });
    expect(await project.status(client)).toMatchObject({ parent: job, scope: 'client on b' });
    expect(project.events(job, 'child.ended').find(({ child }) => child === client).heads).not.toEqual({});
    expect(readFileSync(join(project.folder, 'junit.xml'), 'utf8')).toContain('"mission.client.checks" name="token"');
    expect((await project.call('job_list')).jobs.map(({ job_id }) => job_id)).toEqual([job]);
    expect((await project.call('job_list', { children: true })).jobs).toHaveLength(4);
    await until('its secrets to be forgotten', () => readdirSync(join(project.home, 'secrets/jobs')).length === 0);
  });

  test('holds its machines against other jobs, and survives the death of the worker', async () => {
    const { project } = crew;
    const job = await startHeld('killed');
    const queued = await project.start({ machine: 'b', checks: [{ run: 'test -e killed.tidy' }] });
    await crew.untilStatus(queued, 'the queue', ({ outcome }) => outcome.includes(`which job ${job} holds`));
    await crew.killWorker();
    expect(rows(await project.status(job))).toEqual(['a: IN_PROGRESS', 'b: IN_PROGRESS']);
    release('killed');
    expect(rows(await project.settled(job))).toEqual(['a: SUCCESS', 'b: SUCCESS']);
    expect([crew.a.read('killed'), crew.b.read('killed')]).toEqual(Array(2).fill(expect.stringMatching(/^\d+\n$/)));
    expect((await project.settled(queued)).status).toBe('SUCCESS');
  });

  test('passes a cancel to its children, also with no worker up, and cleans up from the inside out', async () => {
    const job = await startHeld('cancelled');
    await crew.killWorker();
    await crew.control(job, 'cancel');
    const status = await crew.project.settled(job);
    expect([status.status, ...rows(status)]).toEqual(['CANCELLED', 'a: CANCELLED', 'b: CANCELLED']);
    expect([stillRunning('cancelled'), tidied('cancelled')]).toEqual([[], [true, true, true]]);
    expect(crew.has('a', 'cancelled.after')).toBe(false);
  });

  test("stops its children at their step's timeout", async () => {
    const status = await crew.project.fly(twoHeld('slow', { timeout: '5s' }));
    expect(status).toMatchObject({ status: 'FAILED', outcome: expect.stringContaining('Timed out after 5s') });
    expect([...rows(status), ...tidied('slow')]).toEqual(['a: CANCELLED', 'b: CANCELLED', true, true, true]);
  });

  test('stops its children at its deadline, and still gives those that clean up their time', async () => {
    const tidy = { parallel: { long: { run: 'sleep 6', machine: 'a' }, broken: { run: 'false', machine: 'b' } } };
    const status = await crew.project.fly({ ...twoHeld('late'), deadline: '6s', finally: [tidy] });
    expect(status).toMatchObject({ status: 'FAILED', outcome: expect.stringContaining('The deadline of 6s passed') });
    expect(rows(status)).toEqual(['a: CANCELLED', 'b: CANCELLED', 'long: SUCCESS', 'broken: FAILED']);
  });

  test('calls the other branches off when one fails', async () => {
    const plan = twoHeld('failing');
    plan.steps[0].parallel.b.steps[1] = { run: 'echo no disk >&2; exit 7' };
    const job = await startHeld('failing', plan);
    crew.b.write('failing.go');
    const status = await crew.project.settled(job);
    expect([status.status, ...rows(status)]).toEqual(['FAILED', 'a: CANCELLED', 'b: FAILED']);
    expect(status.outcome).toMatch(
      /1 of 2 child jobs failed, and 1 did not get to finish\. "b" .*Exit code 7.*no disk/,
    );
    expect([stillRunning('failing'), tidied('failing')]).toEqual([[], [true, true, true]]);
  });

  test.each([
    ['root', (job) => job, 'CANCELLED'],
    ['child', (_, { children }) => children[0].job_id, 'FAILED'],
  ])('kills its commands before its machines move on, when its %s is terminated', async (name, pick, verdict) => {
    const { project } = crew;
    const job = await startHeld(name);
    const victim = pick(job, await project.status(job));
    await withTemporal(project, {}, (client) => client.workflow.getHandle(victim).terminate());
    const checks = ['a', 'b'].map((machine) => ({ machine, run: `! kill -0 $(cat ${name})` }));
    expect((await project.fly({ checks })).status).toBe('SUCCESS');
    const status = await project.status(job);
    expect([status.status, ...rows(status)]).toEqual([verdict, 'a: CANCELLED', 'b: CANCELLED']);
  });

  test('pauses its children, and shows and answers their questions by its own id', async () => {
    const { project } = crew;
    const plan = twoHeld('asking');
    for (const branch of Object.values(plan.steps[0].parallel))
      branch.steps.push({ confirm: `Wipe ${branch.machine}?` });
    const job = await startHeld('asking', plan);
    await expect(crew.control(job, 'takeover')).rejects.toThrow(/has lent its machines/);
    await crew.control(job, 'pause');
    await crew.untilStatus(job, 'the pause to arrive', ({ children }) =>
      children.every(({ phase }) => phase === 'pausing'),
    );
    release('asking');
    await crew.untilStatus(job, 'the pause', ({ phase }) => phase === 'paused');
    expect(crew.has('a', 'asking.after')).toBe(false);
    await crew.control(job, 'resume');
    const { children, blocked_by } = await crew.untilStatus(job, 'both questions', (status) =>
      status.children.every((child) => child.status === 'BLOCKED'),
    );
    expect(blocked_by).toBe(`a (job ${children[0].job_id}): Wipe a? b (job ${children[1].job_id}): Wipe b?`);
    await expect(crew.control(job, 'resume')).rejects.toThrow(/Several children .* are blocked/);
    await crew.control(children[0].job_id, 'resume');
    await crew.control(job, 'pause');
    await crew.control(job, 'resume');
    await crew.untilStatus(job, 'the first to end', (status) => status.children[0].status === 'SUCCESS');
    expect(await project.status(job)).toMatchObject({
      status: 'BLOCKED',
      blocked_by: expect.stringContaining('Wipe b?'),
    });
    await crew.control(job, 'resume');
    expect((await project.settled(job)).status).toBe('SUCCESS');
  });

  test('has a child fly a pilot step, which is steered by the root and sent back by its checks', async () => {
    const { project, model } = crew;
    const requests = model.expect(
      'Greet',
      inOrder(
        [call('ask_for_help', { question: 'In which language?' })],
        [finish()],
        [run('echo hej > greeting'), finish()],
      ),
    );
    const steps = [{ mechanic: ['start'] }, { pilot: 'Greet' }];
    const blocked = await project.fly({ machine: 'a', steps, checks: [{ name: 'greets', run: 'grep hej greeting' }] });
    expect(blocked.blocked_by).toContain('In which language?');
    const { children } = await project.call('job_steer', { job_id: blocked.job_id, message: 'Swedish' });
    expect(children).toEqual([blocked.children[1].job_id]);
    const status = await project.settled(blocked.job_id);
    expect(status).toMatchObject({ status: 'SUCCESS', verified: true, checks: [{ name: 'greets', passed: true }] });
    expect([requests[1].steering, requests[2].text]).toEqual([['Swedish'], expect.stringContaining('checks failed')]);
  });

  test('and its child both continue as new, and keep their values and their lease', async () => {
    const { project } = crew;
    // Temporal asks for a new run at 4 MiB of history. Each step or child that uses these values adds a tenth of that.
    const names = [...'abcdefgh'];
    const ballast = names.map((save) => ({ run: 'head -c 45000 /dev/urandom | base64 -w 0', save }));
    const heavy = `printf %s ${names.map((name) => `{{saved.${name}}}`).join('')} | wc -c`;
    const child = Array(13).fill({ run: heavy, save: 'size' });
    const cells = { matrix: { n: [...Array(11).keys()] }, checks: [{ run: heavy, equals: '{{saved.size}}' }] };
    const status = await project.fly({ machine: 'a', steps: [...ballast, { pilot: child }, cells] });
    const job = status.job_id;
    expect([status.status, status.checks.map(({ actual }) => actual)]).toEqual(['SUCCESS', Array(11).fill('480000')]);
    expect(status.children).toHaveLength(12);
    for (const id of [job, status.children[0].job_id]) {
      const { events } = await withTemporal(project, {}, (client) => client.workflow.getHandle(id).fetchHistory());
      expect(events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId).not.toBe('');
    }
  });
});

describe('a matrix', () => {
  test('runs every cell with its own clean-up, and cells take turns on a machine', async () => {
    const status = await crew.project.fly({
      matrix: { machine: ['a', 'b'], version: ['1', '2; touch injected'] },
      steps: [{ run: 'mkdir turn && echo {{vars.version}} >> versions' }],
      checks: [{ name: 'new', run: 'tail -n 1 versions', contains: '2' }],
      finally: [{ run: 'rmdir turn' }],
    });
    expect(rows(status).toSorted()).toEqual([
      'machine=a, version=1: FAILED',
      'machine=a, version=2; touch injected: SUCCESS',
      'machine=b, version=1: FAILED',
      'machine=b, version=2; touch injected: SUCCESS',
    ]);
    expect(status).toMatchObject({ status: 'FAILED', outcome: expect.stringContaining('2 of 4 child jobs failed.') });
    expect([crew.b.read('versions'), crew.has('b', 'injected')]).toEqual(['1\n2; touch injected\n', false]);
  });

  test('with fail_fast starts no cell after one has failed', async () => {
    const status = await crew.project.fly({
      machine: 'a',
      matrix: { code: [1, 0] },
      fail_fast: true,
      steps: [{ run: 'exit {{vars.code}}' }],
    });
    expect([status.status, ...rows(status)]).toEqual(['FAILED', 'code=1: FAILED']);
  });
});

describe('a goal-state file', () => {
  const state = (fail_fast) => ({
    scenario_name: 'polls',
    description: 'What must hold',
    fail_fast,
    vms: [
      {
        vm_name: 'a',
        checks: [
          { key: '+word', expected: 'active', verify_cmd: 'echo is active' },
          { key: '-part', expected: 'active', verify_cmd: 'echo inactive' },
          { key: '-number', expected: 20, verify_cmd: 'echo 120' },
        ],
      },
      {
        vm_name: 'b',
        checks: [
          { key: '+stderr', expected: '17', verify_cmd: 'echo openjdk 17.0.2 >&2' },
          { key: '-exit', expected: 'active', verify_cmd: 'echo active; exit 3' },
          { key: '+env', expected: 'two words', verify_cmd: 'echo "$WORDS"', env: { WORDS: 'two words' } },
        ],
      },
    ],
  });

  test.each([
    [false, ['+word', '-part', '-number', '+stderr', '-exit', '+env']],
    [true, ['+word', '-part']],
  ])('runs unchanged, with fail_fast %s', async (fail_fast, keys) => {
    crew.project.write('goal-state.json', JSON.stringify(state(fail_fast), null, 2));
    const { name, status, checks, exitCode } = await crew.project.json(['run', 'goal-state.json']);
    expect([name, status, exitCode]).toEqual(['polls', 'FAILED', 1]);
    expect(checks.map((check) => [check.name, check.passed])).toEqual(keys.map((key) => [key, key.startsWith('+')]));
  });
});
