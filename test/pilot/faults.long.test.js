import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { finish, inOrder, run, say } from '../model/server.js';
import { until } from '../support/project.js';
import { gate, held, useCockpit } from './cockpit.js';

const cockpit = useCockpit();
const count = (name) => run(`echo run >> ${name}`);

/** Gives its replies by the number of requests, whether or not they repeat a conversation. */
function byRequest(...replies) {
  let index = 0;
  return () => replies[Math.min(index++, replies.length - 1)];
}

describe('a killed worker', () => {
  test('asks again only for the turn that it had not got', async () => {
    const second = byRequest({ content: [count('lost')], fault: 'stall' }, [count('second')]);
    const { job_id, requests } = await cockpit.start('Mid-call', inOrder([count('first')], second, [finish()]));
    await until('the second turn', () => requests.length === 2);
    await cockpit.kill('worker');
    expect((await cockpit.project.settled(job_id)).status).toBe('SUCCESS');
    expect(requests.map(({ position }) => position)).toEqual([0, 1, 1, 2]);
    expect(requests[2].request).toEqual(requests[1].request);
    expect([cockpit.sshd.read('first'), cockpit.sshd.read('second'), cockpit.has('lost')]).toEqual([
      'run\n',
      'run\n',
      false,
    ]);
  });

  test('between a turn and its action neither pays for the turn again nor loses the action', async () => {
    const { project } = cockpit;
    const reply = gate();
    const { job_id, requests } = await cockpit.start('Between', inOrder(reply.after([count('between')]), [finish()]));
    await until('the turn', () => requests.length === 1);
    // With the server frozen, the worker records the turn and cannot report it.
    const { temporal, worker } = await project.up();
    process.kill(temporal, 'SIGSTOP');
    try {
      reply.release();
      await until('the record of the turn', () => project.events(job_id, 'pilot.turn').length === 1);
      expect(cockpit.has('between')).toBe(false);
      process.kill(worker, 'SIGKILL');
    } finally {
      process.kill(temporal, 'SIGKILL');
    }
    expect((await project.settled(job_id)).status).toBe('SUCCESS');
    expect([requests.map(({ position }) => position), cockpit.sshd.read('between')]).toEqual([[0, 1], 'run\n']);
  });

  test('during an action follows the same command, and goes on with the batch', async () => {
    const { job_id, requests } = await cockpit.start(
      'Mid-action',
      inOrder([run(held('mid')), count('rest')], [finish()]),
    );
    await cockpit.untilFile('mid');
    await cockpit.kill('worker');
    cockpit.sshd.write('mid.go');
    expect((await cockpit.project.settled(job_id)).status).toBe('SUCCESS');
    expect([cockpit.sshd.read('mid'), cockpit.sshd.read('rest'), requests.length]).toEqual(['run\n', 'run\n', 2]);
    expect(requests[1].results[0].text).toContain('begun\nover');
  });
});

test('a reply that cannot be written at once is not paid for again', async () => {
  const { project } = cockpit;
  const reply = gate();
  const { job_id, requests } = await cockpit.start('Unwritable', reply.after([finish()]));
  await until('the turn', () => requests.length === 1);
  const obstacle = join(project.home, 'jobs', job_id, 'transcript');
  writeFileSync(obstacle, '');
  reply.release();
  await until('the fault', async () => (await project.status(job_id)).issues.join().includes('keeps retrying'));
  rmSync(obstacle);
  expect([(await project.settled(job_id)).status, requests.length]).toEqual(['SUCCESS', 1]);
});

describe('the API', () => {
  test('with a rate limit is waited for as long as it asks, and the status says so', async () => {
    const limited = {
      status: 429,
      error: { type: 'rate_limit_error', message: 'Slow down' },
      headers: { 'retry-after': '3' },
    };
    const { job_id, requests } = await cockpit.start('Limited', byRequest(limited, [finish()]));
    await until('the wait', () => cockpit.project.events(job_id, 'pilot.waiting').length > 0);
    expect(await cockpit.project.status(job_id)).toMatchObject({
      status: 'IN_PROGRESS',
      phase: 'waiting_for_model',
      outcome: expect.stringMatching(/429: Slow down\. The next try is at/),
    });
    expect(await cockpit.project.settled(job_id)).toMatchObject({ status: 'SUCCESS', pilot: { spend: { turns: 1 } } });
    expect(requests[1].at - requests[0].at).toBeGreaterThanOrEqual(3000);
  });

  test('is tried again after a 529 and after each kind of broken stream, none of whose calls run', async () => {
    cockpit.configure({ stall: '1s' });
    const broken = ['stall', 'reset', 'end', 'error'].map((fault) => ({
      content: [count('broken'), say('and')],
      fault,
    }));
    const faults = [{ status: 529, error: { type: 'overloaded_error', message: 'Overloaded' } }, ...broken];
    const job = await cockpit.fly(
      'Flaky',
      inOrder(...faults.map((fault) => byRequest(fault, [count('whole')])), [finish()]),
    );
    expect([job.status, cockpit.has('broken'), cockpit.sshd.read('whole')]).toEqual([
      'SUCCESS',
      false,
      'run\n'.repeat(5),
    ]);
    expect(cockpit.project.events(job.job_id, 'pilot.waiting').length).toBeGreaterThanOrEqual(5);
  });

  test('that refuses the key blocks the job until a good one is stored', async () => {
    const { project, model } = cockpit;
    model.expect('Bad key', () => [finish()]);
    const blocked = await project.json(['run', '--goal', 'Bad key'], { env: { ANTHROPIC_API_KEY: 'sk-wrong' } });
    expect([blocked.exitCode, blocked.blocked_by]).toEqual([3, expect.stringMatching(/401.*checkride secret set/)]);
    await project.cli(['secret', 'set', 'ANTHROPIC_API_KEY'], { input: model.key });
    await cockpit.control(blocked.job_id, 'resume');
    expect((await project.settled(blocked.job_id)).status).toBe('SUCCESS');
  });

  test.each([
    [
      { status: 429, error: { message: 'Capped', details: { error_code: 'enforced_spend_limit_reached' } } },
      'spend limit',
    ],
    [{ status: 404, error: { message: 'No such model' } }, 'Check "model"'],
    [{ status: 400, error: { message: 'Retention is off' } }, 'Retention is off'],
    [
      { content: [count('refused')], stop_reason: 'refusal', stop_details: { category: 'cyber' } },
      'refused to go on (cyber)',
    ],
    [{ content: [], stop_reason: 'model_context_window_exceeded' }, 'too long'],
  ])('blocks the job on %j', async (reply, words) => {
    const { job_id, status, blocked_by, requests } = await cockpit.fly('Standing', byRequest(reply, [finish()]));
    expect([status, blocked_by, requests.length]).toEqual(['BLOCKED', expect.stringContaining(words), 1]);
    await cockpit.control(job_id, 'resume');
    expect([(await cockpit.project.settled(job_id)).status, cockpit.has('refused')]).toEqual(['SUCCESS', false]);
  });

  test.each([
    { status: 413, error: { type: 'request_too_large', message: 'Too large' } },
    { content: [], stop_reason: 'model_context_window_exceeded' },
  ])('gets a new segment after %j', async (overflow) => {
    const job = await cockpit.fly('Overflow', byRequest([run('echo before')], overflow, [finish()]));
    expect([job.status, job.requests.map(({ position }) => position)]).toEqual(['SUCCESS', [0, 1, 0]]);
    expect(job.requests[2].opening).toContain('run echo before -> ok');
  });

  test('that rejects each new segment in turn blocks the job', async () => {
    const job = await cockpit.fly('Rejected', inOrder([run('true')], { status: 400, error: { message: 'Not so' } }));
    expect([job.status, job.requests.map(({ position }) => position)]).toEqual(['BLOCKED', [0, 1, 0, 1]]);
  });

  test('is hung up on when the job is cancelled', async () => {
    const { job_id, requests } = await cockpit.start('Hang', () => ({ content: [say('…')], fault: 'stall' }));
    await until('the turn', () => requests.length === 1);
    await cockpit.control(job_id, 'cancel');
    expect((await cockpit.project.settled(job_id)).status).toBe('CANCELLED');
  });
});

describe('a reply', () => {
  test('that is cut off or malformed runs nothing, even where its input parses', async () => {
    const cut = { ...run('touch cut', { cwd: '/tmp' }), cutAt: '{"command":"touch cut"'.length };
    const job = await cockpit.fly(
      'Cut',
      byRequest(
        { content: [count('cut'), cut], fault: 'cut' },
        { content: [count('cut')], stop_reason: 'schema_enforcement_failed' },
        { content: [say('Thinking on.')], stop_reason: 'pause_turn' },
        [finish()],
      ),
    );
    expect([job.status, cockpit.has('cut'), job.pilot.spend.turns]).toEqual(['SUCCESS', false, 4]);
    expect(job.requests[1].text).toContain('cut off or malformed');
    expect(job.requests[3].request.messages.at(-1).content.at(-1)).toMatchObject({ text: 'Thinking on.' });
  });

  test('that is cut off three times in a row blocks the job', async () => {
    const job = await cockpit.fly('Always cut', () => ({ content: [run('true')], fault: 'cut' }));
    expect([job.status, job.requests.length]).toEqual(['BLOCKED', 3]);
  });
});
