// The whole home, with Temporal's database, is on a small tmpfs that the test fills.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Project, until } from '../support/project.js';
import { startSshd } from '../support/sshd.js';
import { startReceiver } from './receiver.js';

const MIB = 1024 * 1024;
const LINES = 300_000;
let project, sshd, receiver;
const asRoot = (...words) =>
  execFileSync(...(process.getuid() === 0 ? [words[0], words.slice(1)] : ['sudo', ['-n', ...words]]));
const fill = (name) => expect(() => writeFileSync(join(project.home, name), Buffer.alloc(96 * MIB))).toThrow('ENOSPC');

beforeAll(async () => {
  [sshd, receiver] = await Promise.all([startSshd(), startReceiver()]);
  project = new Project({ machines: { box: { ssh: sshd.ssh } }, notify: { team: { url: receiver.url } } });
  mkdirSync(project.home);
  asRoot('mount', '-t', 'tmpfs', '-o', `size=96m,mode=700,uid=${process.getuid()}`, 'tmpfs', project.home);
});
afterAll(async () => {
  await project.cli(['down']);
  asRoot('umount', '--lazy', project.home);
  await project.dispose();
  await sshd.stop();
  receiver.stop();
});

test.each([
  ['', false],
  [', also when the spare space is taken too and the worker is killed', true],
])('a full disk blocks the job with a clear message, and no event or output is lost%s', async (_, isWorse) => {
  const name = `run-${isWorse}`;
  const command = `echo run >> ${name}; echo begun; until [ -e ${name}.go ]; do sleep 0.05; done; seq ${LINES}; touch ${name}.done`;
  const plan = {
    machine: 'box',
    on_blocked: 'fail',
    steps: [{ run: command }],
    checks: [{ run: `cat ${name}`, equals: 'run' }],
  };
  const job = await project.start(plan);
  await project.untilOutput(job, '1-1', 'begun');
  const { worker } = await project.up();
  fill('filler');
  await until('the notification', () => receiver.about(job).length > 0);
  if (isWorse) fill('more');
  else await project.call('job_steer', { job_id: job, message: 'said while the disk was full' });
  sshd.write(`${name}.go`);
  await until('the command to end', () => readdirSync(sshd.home).includes(`${name}.done`));
  if (isWorse) process.kill(worker, 'SIGKILL');

  const { stdout, exitCode } = await project.cli(['status', job]);
  expect([exitCode, stdout]).toEqual([
    3,
    expect.stringContaining(`BLOCKED_BY: The host's disk is full: There is no space left for ${project.home}.`),
  ]);
  expect(receiver.about(job)[0].body.data.cause).toBe('host_disk_full');
  for (const filler of ['filler', 'more']) rmSync(join(project.home, filler), { force: true });
  await until('the end', () => project.events(job, 'job.ended').length > 0, 150_000);

  expect(await project.status(job)).toMatchObject({
    status: 'SUCCESS',
    verified: true,
    steering: isWorse ? [] : [{ state: 'answered' }],
  });
  expect(project.output(job, '1-1') === `begun\n${execFileSync('seq', [`${LINES}`], { maxBuffer: 8 * MIB })}`).toBe(
    true,
  );
  const folder = join(project.home, 'jobs', job, 'events');
  const lines = readFileSync(join(folder, readdirSync(folder)[0]), 'utf8')
    .split('\n')
    .slice(0, -1);
  const links = lines.map((line, index) => [
    index + 1,
    index === 0
      ? null
      : createHash('sha256')
          .update(lines[index - 1])
          .digest('hex'),
  ]);
  expect(lines.map((line) => JSON.parse(line)).map(({ seq, prev }) => [seq, prev])).toEqual(links);
  const phases = project.events(job, 'job.phase').map(({ phase }) => phase);
  expect(phases.slice(0, 3)).toEqual(['running', 'blocked', 'running']);
});

test('a job that is held between two steps goes on under a new worker', async () => {
  const job = await project.start({ steps: [{ wait: '2s' }, { wait: '0s' }] });
  await until('its first step', () => project.events(job, 'step.started').length > 0);
  fill('filler');
  await until('that step to end', () => project.events(job, 'step.ended').length > 0 && receiver.about(job).length > 0);
  await project.cli(['down']);
  rmSync(join(project.home, 'filler'));
  await project.up();
  await until('the end', () => project.events(job, 'job.ended').length > 0);
  expect((await project.status(job)).status).toBe('SUCCESS');
});
