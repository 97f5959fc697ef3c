// Commands that follow one another share an activity. Nothing that a user can do may show it.
import { describe, expect, test } from 'vitest';
import { until } from '../support/project.js';
import { gate, useShellProject } from '../support/shell-project.js';
import { withTemporal } from '../support/temporal.js';

const fixture = useShellProject();

const start = (steps, more = {}) => fixture.project.start({ machine: 'box', steps, ...more });
const control = (job_id, action) => fixture.project.call('job_control', { job_id, action });
const note = (file, word) => ({ run: `echo ${word} >>${file}` });
const noted = (file) => fixture.sshd.read(file).trim().split('\n');

/** Returns when the second of four commands is waiting for the file `NAME-go`. */
async function heldInTheMiddle(name, more) {
  const held = { run: `${gate(`${name}-go`)}; echo b >>${name}` };
  const job = await start([note(name, 'a'), held, note(name, 'c'), note(name, 'd')], more);
  await fixture.project.untilOutput(job, '2-1', 'waiting');
  return job;
}

async function activitiesOf(job) {
  const { events } = await withTemporal(fixture.project, {}, (client) => client.workflow.getHandle(job).fetchHistory());
  return events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []);
}

test('twelve commands run once each and in order, in two activities', async () => {
  const words = [...'abcdefghijkl'];
  const job = await start(words.map((word) => note('twelve', word)));
  expect((await fixture.project.settled(job)).status).toBe('SUCCESS');
  expect([noted('twelve'), fixture.project.events(job, 'step.ended').length]).toEqual([words, 12]);
  expect((await activitiesOf(job)).filter((name) => name.startsWith('perform'))).toHaveLength(2);
});

test('a failure ends the plan there', async () => {
  const job = await start([note('fails', 'a'), { name: 'broken', run: 'exit 3' }, note('fails', 'c')]);
  expect(await fixture.project.settled(job)).toMatchObject({
    status: 'FAILED',
    outcome: expect.stringMatching(/broken/),
  });
  expect(noted('fails')).toEqual(['a']);
});

test('a value that one command saves reaches a later one', async () => {
  const job = await start([note('saves', 'a'), { run: 'echo b', save: 'word' }, note('saves', '{{saved.word}}')]);
  expect([(await fixture.project.settled(job)).status, noted('saves')]).toEqual(['SUCCESS', ['a', 'b']]);
});

describe('in the middle', () => {
  test('the status names the command that runs, and a pause holds the next', async () => {
    const { project, sshd } = fixture;
    const job = await heldInTheMiddle('paused');
    expect(await control(job, 'pause')).toMatchObject({ step: { path: '2' }, steps_done: 1 });
    sshd.write('paused-go');
    await until('the pause', async () => (await project.status(job)).phase === 'paused');
    expect(noted('paused')).toEqual(['a', 'b']);
    await control(job, 'resume');
    expect([(await project.settled(job)).status, noted('paused')]).toEqual(['SUCCESS', [...'abcd']]);
  });

  test('a cancel stops that command, begins no other, and cleans up', async () => {
    const job = await heldInTheMiddle('cancelled', { finally: [note('cancelled', 'tidy')] });
    await control(job, 'cancel');
    expect([(await fixture.project.settled(job)).status, noted('cancelled')]).toEqual(['CANCELLED', ['a', 'tidy']]);
    expect(fixture.project.events(job, 'step.started').map(({ op }) => op)).not.toContain('3-1');
  });

  test('a terminated job begins no other, even if that command ends well as it is stopped', async () => {
    const { project } = fixture;
    const job = await start([{ run: `trap 'exit 0' TERM; ${gate('never')}` }, note('terminated', 'too-late')]);
    await project.untilOutput(job, '1-1', 'waiting');
    await withTemporal(project, {}, (client) => client.workflow.getHandle(job).terminate());
    expect((await project.settled(await start([note('terminated', 'next')]))).status).toBe('SUCCESS');
    expect([noted('terminated'), project.events(job, 'step.started').length]).toEqual([['next'], 1]);
  });

  test('a killed worker is followed by one that runs nothing twice', async () => {
    const { project, sshd } = fixture;
    const { worker } = await project.up();
    const job = await heldInTheMiddle('killed');
    process.kill(worker, 'SIGKILL');
    sshd.write('killed-go');
    expect([(await project.settled(job)).status, noted('killed')]).toEqual(['SUCCESS', [...'abcd']]);
  });

  test('a pause that no worker was there to hear holds the next command', async () => {
    const { project, sshd } = fixture;
    const { worker } = await project.up();
    const job = await heldInTheMiddle('unheard');
    process.kill(worker, 'SIGKILL');
    const pause = control(job, 'pause');
    sshd.write('unheard-go');
    await pause;
    await until('the pause', async () => (await project.status(job)).phase === 'paused');
    expect(noted('unheard')).toEqual(['a', 'b']);
    await control(job, 'cancel');
    expect((await project.settled(job)).status).toBe('CANCELLED');
  });
});
