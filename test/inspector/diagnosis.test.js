import { expect, test } from 'vitest';
import { withoutQuote } from '../../dist/domain/job/failure-words.js';
import { fold } from '../../dist/domain/job/fold.js';
import { statusOf } from '../../dist/domain/job/status.js';
import { describeStepsDone } from '../../dist/domain/job/steps-done.js';
import { emptySummary } from '../../dist/domain/job/summary.js';

function summaryOf(...events) {
  const summary = emptySummary();
  for (const body of events) fold(summary, { seq: 1, id: 'id', at: '2026-01-01T00:00:00Z', ...body });
  return summary;
}
const step = { op: '1-1', path: '1', title: 'it' };
const started = (kind, more) => ({ type: 'step.started', ...step, action: { kind }, ...more });
const ended = (outcome, more) => ({ type: 'step.ended', ...step, outcome: { status: 'failed', ...outcome }, ...more });
const classOf = (outcome, more) =>
  summaryOf(started('run'), ended(outcome, more))
    .register.map((issue) => `${issue.class}: ${issue.cause}`)
    .join();
const exited = (stderr, stdout = '') => ({ summary: 'Exit code 1, not 0.', data: { stderr, stdout } });
const LOCK = 'infrastructure: package_lock';
const WAITING =
  'Waiting for cache lock: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 7 (apt)... 3s';

test.each([
  'E: Could not get lock /var/lib/apt/lists/lock. It is held by process 7 (apt-get)',
  'E: Unable to acquire the dpkg frontend lock (/var/lib/dpkg/lock-frontend), is another process using it?',
  'dpkg: error: dpkg frontend lock was locked by another process with pid 7',
  "error: can't create transaction lock on /var/lib/rpm/.rpm.lock (Resource temporarily unavailable)",
  'System management is locked by the application with pid 7 (zypper).',
])('a held lock is the infrastructure, on either stream: %s', (line) => {
  expect([classOf(exited(line)), classOf(exited('warning: slow', line))]).toEqual([LOCK, LOCK]);
});

test.each([
  ["Windows Installer's code", { summary: 'Exit code 1618, not 0.' }, LOCK],
  [
    'a lock that needs root',
    exited('E: Unable to acquire the dpkg frontend lock (/var/lib/dpkg/lock-frontend), are you root?'),
    'plan: permission',
  ],
  [
    'a lock that was waited for and got',
    exited('E: Unable to locate package acme', WAITING),
    'product: command_failed',
  ],
  [
    "a package's script that calls apt",
    exited(
      'E: Could not get lock /var/lib/dpkg/lock-frontend\n installed acme package post-installation script subprocess returned error exit status 100',
    ),
    'product: command_failed',
  ],
  [
    'a cause that only the excerpt has',
    { ...exited('', 'done'), excerpt: { command: 'x', lines: ['No space left on device'] } },
    'environment: disk_full',
  ],
  [
    'words of the command',
    { summary: 'Exit code 1, not 0, at line 2 (grep "out of memory" log).' },
    'product: command_failed',
  ],
  ...['nothing', 'acme: out of memory'].map((actual) => [
    `a check about a message, which got "${actual}"`,
    {
      summary: `Expected output containing "out of memory"; got: ${actual}`,
      check: { name: 'c', expected: 'output containing "out of memory"', actual },
    },
    'product: check_failed',
  ]),
])('%s', (_, outcome, expected) => expect(classOf(outcome)).toBe(expected));

test('a check whose command vanished says nothing of the product', () => {
  const check = { name: 'c', expected: 'exit code 0', actual: 'The outcome of the command is unknown: gone.' };
  expect(classOf({ summary: 'Expected exit code 0', check })).toBe('infrastructure: no_result');
});

test('a timeout is the lock only while the command still waits for it', () => {
  const timedOut = (stdout) => classOf({ summary: 'Timed out.', data: { stdout } }, { fault: 'timeout' });
  expect([timedOut(WAITING), timedOut(`${WAITING}\nSetting up acme`)]).toEqual([LOCK, 'product: timeout']);
});

test('drift is never a timeout of the product, nor a stall of it', () => {
  const drifted = ended({ summary: 'Timed out after 5s.', drift: true }, { fault: 'timeout' });
  const alarm = {
    type: 'watchdog.alarm',
    alarm: 'a',
    op: '1-1',
    cause: 'no_progress',
    stage: 'noted',
    expected: '',
    observed: '',
  };
  for (const summary of [summaryOf(started('click'), drifted), summaryOf(started('click'), alarm, drifted)]) {
    expect(summary.register).toMatchObject([{ class: 'plan', cause: 'drift' }]);
    expect(statusOf({ summary, detail: {}, now: 0 }).findings).toEqual(['drift']);
  }
});

test("a pilot's job is measured by what the pilot has done", () => {
  const act = { op: '1.1-1', path: '1.1', by: 'model' };
  const events = [started('pilot'), started('run', act), ended({ summary: '' }, act)];
  const described = (main_steps) => describeStepsDone(summaryOf({ type: 'job.started', main_steps }, ...events));
  expect([described(1), described(3)]).toEqual(['1 action by the pilot', '0 of 3 steps done, 1 action by the pilot']);
});

test.each([
  ['It said: a | b. It runs again.', 'It said: (below). It runs again.'],
  ['Expected "a | b"; got: a | b', 'Expected "a | b"; got: (below)'],
  ['Expected x; got: a | c', 'Expected x; got: a | c'],
])('a quotation is left out only where it is one: %s', (text, expected) => {
  expect(withoutQuote(text, ['a', 'b'])).toBe(expected);
});
