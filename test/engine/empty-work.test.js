// Work that is not done, and checks that could not fail, must not pass for a verified success.
import { describe, expect, test } from 'vitest';
import { isOnlyComments, matchesAnything } from '../../dist/domain/steps/checks/cannot-fail.js';
import { useShellProject } from '../support/shell-project.js';

const fixture = useShellProject();
const validate = (plan) => fixture.project.call('plan_validate', { plan });

describe('a pattern', () => {
  test.each(['.*', 'a|', '^', '$', '\\s*', '^.*', '.*$', '^.*$', '(ok)?', '(?!error)', '[\\s\\S]*'])(
    '%s cannot fail',
    (pattern) => expect(matchesAnything(pattern)).toBe(true),
  );
  test.each(['^$', '.', '.+', '^\\d*$', '^(?!.*error)', '(?<!error)$', '^.{0,80}$', '^(ok)?$', 'x', '\\b'])(
    '%s can',
    (pattern) => expect(matchesAnything(pattern)).toBe(false),
  );
});

describe('a command', () => {
  test.each(['# TODO', '#!/bin/sh\r\n\n  # later\n', '<# a\nb #>', '<# a #> # b', 'REM x\n:: y', '// later'])(
    '%j does nothing',
    (script) => expect(isOnlyComments(script)).toBe(true),
  );
  test.each(['# a\nmake', 'make # a', '<# a\n#> make', '<# a #> make <# b #>', 'remove-item x', '//bin/true', ':'])(
    '%j does something',
    (script) => expect(isOnlyComments(script)).toBe(false),
  );
});

test.each([
  [' ', 'is empty'],
  ['# TODO', 'only comments'],
])('the command %j is refused wherever one is written', async (run, message) => {
  const { project } = fixture;
  for (const step of [{ run }, { wait: { run } }, { check: { run } }, { capture: { of: 'network', run } }])
    await expect(validate({ machine: 'box', steps: [step] })).rejects.toThrow(message);
  const checks = [{ key: 'k', expected: '', verify_cmd: run }];
  await expect(validate({ vms: [{ vm_name: 'box', checks }] })).rejects.toThrow(message);
  await expect(project.call('vm_run', { vm_name: 'box', command: run })).rejects.toThrow(message);
  await expect(project.call('job_open', { vm_name: 'box', goal: 'Go', checks: [run] })).rejects.toThrow(message);
  expect(await project.cli(['run', '--goal', 'Go', '--check', run])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
});

test.each([
  ['', 'is empty'],
  ['ok|', 'could not fail'],
])('matches: %j is refused', (matches, message) =>
  expect(validate({ machine: 'box', checks: [{ run: 'true', matches }] })).rejects.toThrow(message),
);

test('a pattern that an empty value leaves unable to fail does not pass', async () => {
  const plan = { machine: 'box', vars: { also: '' }, checks: [{ run: 'echo broken', matches: 'ok|{{vars.also}}' }] };
  expect(await fixture.project.fly(plan)).toMatchObject({
    status: 'FAILED',
    outcome: expect.stringContaining('matches every output'),
  });
});

test('an include that adds nothing is refused', async () => {
  fixture.project.write('none.yaml', 'steps:\n  # - run: install\n');
  fixture.project.write('vars.yaml', 'vars: { a: b }');
  const including = (include) => validate({ machine: 'box', steps: [{ include }, { run: 'true' }] });
  await expect(including('none.yaml')).rejects.toThrow('none.yaml has no steps, checks or variables');
  expect((await including('vars.yaml')).valid).toBe(true);
});

test('checks that all came before the work verify nothing', async () => {
  const [check, work] = [{ check: 'true' }, { run: 'true' }];
  const fly = (...steps) => fixture.project.fly({ machine: 'box', steps });
  expect(await fly(check, work)).toMatchObject({
    status: 'SUCCESS',
    verified: false,
    outcome: expect.stringContaining('every check came before the work'),
  });
  expect((await fly(work, check, work)).verified).toBe(true);
});

test("a success owns up to a child's step whose outcome is unknown", async () => {
  const { project } = fixture;
  const steps = [{ parallel: { lost: [{ run: 'rm -r "$(dirname "$0")"' }] } }];
  const { job_id, question_id } = await project.fly({ machine: 'box', steps, checks: [{ run: 'true' }] });
  await project.call('job_control', { job_id, action: 'resume', question_id });
  expect((await project.settled(job_id)).outcome).toBe('1 step done, 1 with an unknown outcome, and 1 check passed.');
});
