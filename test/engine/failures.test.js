// One failure, as each face tells it: status, inspect, JUnit and the reports.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DOMParser } from '@xmldom/xmldom';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { BIN } from '../support/project.js';
import { useShellProject } from '../support/shell-project.js';

const fixture = useShellProject();
const VANISH = 'rm -r "$(dirname "$0")"';
const INSTALL = 'echo unpacking\nsh -c "echo \'acme: cannot bind port 80\'; seq 100 160; exit 3"\necho never';
const CAUSE = 'acme: cannot bind port 80';
const fly = (plan) => fixture.project.fly({ machine: 'box', ...plan });
const text = async (...args) => (await fixture.project.cli(args)).stdout;
const inspect = (job_id) => fixture.project.call('job_inspect', { job_id });

async function junitOf(job) {
  await fixture.project.cli(['wait', job, '--junit', 'junit.xml']);
  const xml = readFileSync(join(fixture.project.folder, 'junit.xml'), 'utf8');
  const document = new DOMParser().parseFromString(xml, 'text/xml');
  const cases = [...document.getElementsByTagName('testcase')].map((each) => {
    const result = [...each.childNodes].find(({ tagName }) => tagName !== 'system-out');
    return { name: each.getAttribute('name'), result: result?.tagName ?? 'passed', text: result?.textContent };
  });
  return { cases, skipped: document.documentElement.getAttribute('skipped') };
}

/** The box under the verdict, as text. */
async function causeInReport(job) {
  await fixture.project.cli(['report', job, '--out', 'report.html']);
  const html = readFileSync(join(fixture.project.folder, 'report.html'), 'utf8');
  return /<div class="cause">.*?<\/header>/s.exec(html)[0].replace(/<div class="course">.*|<[^>]+>/gs, '');
}

test('every face shows the step that ended the job, and not one before it or a clean-up after it', async () => {
  const { project } = fixture;
  const { job_id } = await fly({
    steps: [{ run: VANISH }, { name: 'install', run: INSTALL }, { run: 'echo later' }],
    checks: [{ run: 'test -e acme' }],
    finally: [{ run: 'echo "No space left on device" >&2; exit 9' }, { run: 'true', when: 'succeeded' }],
  });
  await project.cli(['resume', job_id]);
  const status = await project.settled(job_id);
  const command = INSTALL.split('\n')[1];
  const failure = { path: '2', command, line: 2, lines: expect.arrayContaining([CAUSE]) };
  expect(status).toMatchObject({ status: 'FAILED', failure, steps_done: 1 });
  expect([status.findings, readFileSync(status.detail.output, 'utf8')]).toEqual([
    undefined,
    expect.stringContaining(CAUSE),
  ]);
  expect(await inspect(job_id)).toMatchObject({
    ...{ class: 'product', cause: 'command_failed', failure: { path: '2', lines: expect.arrayContaining([CAUSE]) } },
    finding: expect.stringMatching(/at step 2: .*It said: acme: cannot bind/),
    progress: expect.stringContaining('1 of 3 steps done'),
  });
  const { cases, skipped } = await junitOf(job_id);
  expect([cases.map(({ result }) => result), skipped, cases[3].name]).toEqual([
    ['skipped', 'failure', 'skipped', 'skipped', 'failure', 'skipped'],
    '4',
    'test -e acme',
  ]);
  const markdown = await text('report', job_id, '--format', 'markdown');
  for (const face of [
    await text('status', job_id),
    await text('inspect', job_id),
    cases[1].text,
    markdown.split('###')[0],
  ])
    expect([face.match(/^ *\| acme: cannot bind port 80$/gm)?.length, face.includes('It said: unpacking')]).toEqual([
      1,
      false,
    ]);
  expect(await causeInReport(job_id)).toMatch(/Step 2 install.*\$ sh -c .*unpacking\nacme: cannot bind port 80/s);
});

test('a mission shows the line that failed a check of its child, and lists the cells that never began', async () => {
  const run = 'seq 1 30; echo "acme.service failed"; seq 31 60';
  const cell = { steps: [{ run: 'true' }], checks: [{ name: 'units', run, not_contains: 'failed' }] };
  const status = await fly({
    steps: [{ parallel: { web: cell } }, { parallel: { db: [{ run: 'true' }] } }],
    finally: [{ run: 'echo tidied' }],
  });
  const child = status.children[0].job_id;
  const lines = ['29', '30', 'acme.service failed', '31', '32'];
  expect(status).toMatchObject({ failure: { child, path: 'checks.1', command: run, lines } });
  expect(status.detail.output).toContain(join(child, 'output', 'checks.1-1'));
  expect((await inspect(status.job_id)).finding).toMatch(/at check 1: .*got acme\.service failed/);
  expect(await causeInReport(status.job_id)).toMatch(/web Check 1 units.*\$ seq 1 30.*30\nacme\.service failed\n31/s);
  expect((await junitOf(status.job_id)).cases.map(({ result }) => result)).toEqual([
    ...['passed', 'failure', 'failure'],
    ...['skipped', 'skipped', 'passed'],
  ]);
});

test('a regression needs an earlier run of the same plan that passed, and names it', async () => {
  const { project, sshd } = fixture;
  const plan = {
    name: 'nightly',
    machine: 'box',
    steps: [{ run: 'true' }],
    checks: [{ run: 'cat version', equals: '2' }],
  };
  const run = async (version, file = plan) => {
    sshd.write('version', version);
    project.write('nightly.yaml', file);
    return project.json(['run', 'nightly.yaml']);
  };
  const [first, good, broken] = [await run('1'), await run('2'), await run('3')];
  expect([first.findings, broken.findings, broken.last_good_run]).toEqual([undefined, ['regression'], good.job_id]);
  expect((await inspect(broken.job_id)).open_issues).toMatchObject([{ last_good_run: good.job_id }]);
  expect(await text('status', broken.job_id)).toContain(`Found: regression (job ${good.job_id} passed).`);
  expect(await text('report', broken.job_id, '--format', 'markdown')).toMatch(`That run is job ${good.job_id}.`);
  expect(await text('report', first.job_id, '--format', 'markdown')).not.toMatch(/regression/i);

  const newCheck = await run('2', { ...plan, checks: [...plan.checks, { run: 'test -e never-there' }] });
  const namesake = await fly({ ...plan, steps: [{ run: 'echo 4 >version' }] });
  expect([newCheck, namesake].map(({ status, findings }) => [status, findings])).toEqual(
    Array(2).fill(['FAILED', undefined]),
  );
});

test("a question that nobody answers is the plan's, and not the infrastructure's", async () => {
  const { job_id, findings, detail } = await fly({
    on_blocked: 'fail',
    steps: [{ run: 'echo hi' }, { confirm: 'Go on?' }],
  });
  expect([findings, detail.output]).toEqual([undefined, undefined]);
  expect(await inspect(job_id)).toMatchObject({ class: 'plan', cause: 'unanswered' });
});

describe("the command's own output", () => {
  /** `checkride` stands for the built command. The exit code is that of the first in a pipeline. */
  const shell = (script) => {
    const { folder: cwd, env } = fixture.project;
    const defined = `checkride() { "${process.execPath}" "${BIN}" "$@"; }; ${script}; exit "\${PIPESTATUS[0]}"`;
    return execa('bash', ['-c', defined], { cwd, env, extendEnv: false, reject: false });
  };
  let good;
  beforeAll(async () => {
    ({ job_id: good } = await fly({ steps: [{ run: 'seq 1 2000' }] }));
    fixture.project.write('bad.yaml', { machine: 'box', steps: [{ run: 'sleep 0.5; false' }] });
  });

  test.each([
    ['checkride status JOB >/dev/full', 'Standard output could not be written'],
    ['checkride logs JOB >/dev/full', 'Standard output could not be written'],
    ['checkride --version >/dev/full', 'Standard output could not be written'],
    ['ulimit -f 1; checkride call job_logs \'{"job_id": "JOB"}\' >cut.json', 'Standard output could not be written'],
    ['checkride wait JOB --junit /dev/full', '/dev/full could not be written'],
  ])('is missed by: %s', async (script, words) => {
    const { exitCode, stderr } = await shell(script.replace('JOB', good));
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining(words)]);
  });

  test('is not missed if there was none', async () => {
    expect((await shell(`checkride status ${good} 2>/dev/full`)).exitCode).toBe(0);
  });

  test('may go unread, and the exit code and the JUnit file still tell the verdict', async () => {
    const { exitCode } = await shell('checkride run bad.yaml --junit unread.xml 2>&1 | head -1');
    expect([exitCode, readFileSync(join(fixture.project.folder, 'unread.xml'), 'utf8')]).toEqual([
      1,
      expect.stringContaining('<failure'),
    ]);
    expect(await shell(`checkride logs ${good} | true`)).toMatchObject({ exitCode: 0, stderr: '' });
  });
});
