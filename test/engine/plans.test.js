import { existsSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sha256 } from '../../dist/host/primitives/files.js';
import { gate, isRunning, useShellProject } from '../support/shell-project.js';

const fixture = useShellProject(() => ({
  host_commands: {
    build: ['sh', '-c', 'mkdir -p builds; echo "$1 $FROM_CALLER" >builds/app-1.bin; echo built', 'sh', '$not expanded'],
    slow: ['sh', '-c', `echo once >>host-runs; ${gate('host-go')}; echo over`],
  },
}));
const fly = (plan, more) => fixture.project.fly({ machine: 'box', ...plan }, more);
const verdicts = ({ checks }) => Object.fromEntries(checks.map(({ name, passed }) => [name, passed]));

describe('steps', () => {
  test('variables and saved values reach commands as data', async () => {
    const value = `a  b'"; touch pwned $(touch pwned) \`touch pwned\` * {{vars.other}}`;
    const steps = [
      { run: 'printf %s {{vars.v}}', save: 'echoed' },
      { run: `printf '%s|' "{{saved.echoed}}" '{{vars.other}}' "$E" {{.State}} >out`, env: { E: '<{{vars.other}}>' } },
    ];
    const status = await fly({ vars: { v: 'default', other: 'o' }, steps }, { vars: { v: value } });
    expect(status).toMatchObject({ status: 'SUCCESS', verified: false });
    expect(fixture.sshd.read('out')).toBe(`${value}|o|<o>|{{.State}}|`);
    expect(existsSync(join(fixture.sshd.home, 'pwned'))).toBe(false);
  });

  test('a failure ends the steps and skips the checks, and every clean-up step still runs', async () => {
    const mark = (word, more) => ({ run: `echo ${word} >>order`, ...more });
    const status = await fly({
      steps: [{ run: 'exit 3', ok: [0, 3] }, { run: 'echo no space >&2; exit 4' }, mark('step')],
      checks: [mark('check')],
      finally: [
        { run: 'false' },
        mark('succeeded', { when: 'succeeded' }),
        mark('failed', { when: 'failed' }),
        mark('always'),
      ],
    });
    expect(status).toMatchObject({
      status: 'FAILED',
      outcome: expect.stringMatching(/^Failed at step 2 .*Exit code 4, not 0.*no space/),
    });
    expect(status.issues).toHaveLength(2);
    expect(fixture.sshd.read('order')).toBe('failed\nalways\n');
  });

  test('a clean-up step that fails makes the job fail', async () => {
    const status = await fly({ checks: [{ run: 'true' }], finally: [{ run: 'false' }] });
    expect(status).toMatchObject({
      status: 'FAILED',
      verified: false,
      outcome: expect.stringContaining('clean-up step 1'),
    });
  });

  test('an include brings its steps, checks and clean-up, with paths relative to its own file', async () => {
    fixture.project.write('parts/note.txt', 'from parts');
    fixture.project.write('parts/sign-in.yaml', {
      vars: { who: 'included' },
      steps: [{ upload: { from: './note.txt', to: 'note-{{vars.who}}' } }],
      checks: [{ name: 'arrived', run: 'cat note-outer', equals: 'from parts' }],
      finally: [{ run: 'rm note-outer' }],
    });
    const status = await fly({
      vars: { who: 'outer' },
      steps: ['start', { include: 'parts/sign-in.yaml' }],
      checks: [{ name: 'own', run: 'true' }],
    });
    expect(verdicts(status)).toEqual({ arrived: true, own: true });
    expect(fixture.project.events(status.job_id, 'step.ended').map(({ path }) => path)).toEqual([
      '1',
      '2.1',
      'checks.2_1',
      'checks.1',
      'finally.2_1',
    ]);
  });

  test("a host command runs with its caller's environment, and what it built is uploaded and hashed", async () => {
    const { project, sshd } = fixture;
    const plan = project.write('build.yaml', {
      machine: 'box',
      steps: [{ host: 'build' }, { upload: { from: 'builds/app-*.bin', to: 'apps/' } }, { download: 'apps/*' }],
    });
    const { job_id, exitCode } = await project.json(['run', plan], { env: { FROM_CALLER: 'mine' } });
    const content = '$not expanded mine\n';
    expect([exitCode, sshd.read('apps/app-1.bin')]).toEqual([0, content]);
    const [, uploaded, downloaded] = project.events(job_id, 'step.ended').map(({ outcome }) => outcome.data);
    expect(uploaded.sha256).toBe(sha256(content));
    expect(readFileSync(downloaded.files[0].path, 'utf8')).toBe(content);
  });

  test('a host command outlives the worker', async () => {
    const { project } = fixture;
    const job = await project.start({ steps: [{ host: 'slow' }] });
    await project.untilOutput(job, '1-1', 'waiting');
    process.kill((await project.up()).worker, 'SIGKILL');
    await project.up();
    project.write('host-go', '');
    expect((await project.settled(job)).status).toBe('SUCCESS');
    expect([readFileSync(join(project.folder, 'host-runs'), 'utf8'), project.output(job, '1-1')]).toEqual([
      'once\n',
      'waiting\nover\n',
    ]);
  });

  test('a download of nothing fails unless it is optional', async () => {
    const status = await fly({ steps: [{ download: { from: 'none/*', optional: true } }, { download: 'none/*' }] });
    expect(status.outcome).toMatch(/^Failed at step 2 .*matches 0 files/);
  });

  test('a background command goes on, and a wait sees what it does', async () => {
    const status = await fly({
      steps: [
        { run: 'until test -e go; do sleep 0.1; done; sleep 1; touch ready', background: true },
        { run: 'test ! -e ready && touch go' },
        { wait: { run: 'test -e ready' } },
      ],
    });
    expect(status.status).toBe('SUCCESS');
  });

  test('a wait that times out says what it last saw', async () => {
    const status = await fly({ steps: [{ wait: { run: 'echo still starting; false' }, timeout: '1500ms' }] });
    expect(status.outcome).toMatch(/Timed out after 1.5s .*last exited with 1.*still starting/);
  });

  test('the deadline kills the command, fails the job, and leaves time to clean up', async () => {
    const status = await fly({
      deadline: '3s',
      steps: [{ run: 'echo $$ >pid; exec sleep 600' }],
      finally: [{ run: 'touch late' }],
    });
    expect(status).toMatchObject({
      status: 'FAILED',
      outcome: expect.stringContaining('The deadline of 3s passed at step 1'),
    });
    expect([isRunning(fixture.sshd.read('pid')), fixture.sshd.read('late')]).toEqual([false, '']);
  });
});

describe('checks', () => {
  test('each kind can pass and can fail, and all of them run', async () => {
    fixture.project.write(
      'checks.yaml',
      `machine: box
checks:
  - { name: +integer, run: echo 16, equals: 16 }
  - { name: +decimal, run: echo 1.10, equals: 1.10 }
  - { name: -decimal, run: echo 1.1, equals: 1.10 }
  - { name: +word, run: echo null, equals: null }
  - { name: +warning, run: 'echo " 7 "; echo warning >&2', equals: 7 }
  - { name: -exit, run: 'echo 7; exit 1', equals: 7 }
  - { name: +exit, run: exit 3, exit: 3 }
  - { name: +contains, run: 'echo a; echo b >&2', contains: [a, b] }
  - { name: -contains, run: echo a, contains: [a, b] }
  - { name: +absent, run: echo a, not_contains: b }
  - { name: -absent, run: 'echo b >&2', not_contains: b }
  - { name: +matches, run: 'echo x; echo v2.0', matches: '^v2\\.\\d$' }
  - { name: -matches, run: echo v3.0, matches: '^v2' }
  - { name: -backtracking, run: 'printf %050d! 0', matches: '^(0+)+$' }
  - { name: +within, run: 'echo x >>tries; wc -l <tries', equals: 3, within: 30s }
  - { name: -within, run: echo 1, equals: 2, within: 500ms }
  - { name: -timeout, run: sleep 600, timeout: 500ms }
`,
    );
    const status = await fixture.project.fly(undefined, { plan_path: 'checks.yaml' });
    expect(status.checks.map(({ name, passed }) => (passed ? '+' : '-') + name.slice(1))).toEqual(
      status.checks.map(({ name }) => name),
    );
    expect(status).toMatchObject({
      status: 'FAILED',
      verified: false,
      outcome: expect.stringMatching(/^8 of 17 checks failed/),
    });
    expect(status.checks[2]).toMatchObject({ actual: '1.1' });
  });

  test('a check among the steps ends them when it fails', async () => {
    const status = await fly({ steps: [{ check: { name: 'first', run: 'false' } }, { run: 'touch too-far' }] });
    expect([status.status, verdicts(status), existsSync(join(fixture.sshd.home, 'too-far'))]).toEqual([
      'FAILED',
      { first: false },
      false,
    ]);
  });

  test('http checks look from the host', async () => {
    const server = createServer((request, response) =>
      response.writeHead(request.url === '/' ? 200 : 503).end('Acme 2'),
    );
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const url = `http://127.0.0.1:${server.address().port}/`;
    const checks = [
      { name: 'up', http: url, contains: 'Acme' },
      { name: 'other page', http: url, contains: 'Other' },
      { name: 'down', http: `${url}down` },
      { name: 'meant to be down', http: `${url}down`, status: 503 },
    ];
    expect(verdicts(await fly({ checks }))).toEqual({
      up: true,
      'other page': false,
      down: false,
      'meant to be down': true,
    });
    await new Promise((resolve) => server.close(resolve).closeAllConnections());
    expect((await fly({ checks: [checks[0]] })).checks[0]).toMatchObject({
      passed: false,
      actual: expect.stringContaining('ECONNREFUSED'),
    });
  });
});

describe('output', () => {
  test('200 MB cost bounded memory and a bounded reply, with a path to all of it', async () => {
    const { project } = fixture;
    await project.cli(['down']);
    const { worker } = await project.up();
    const { job_id, detail, checks } = await fly({
      checks: [{ run: 'echo first; yes 0123456789 | head -c 200000000; echo last', contains: ['first', 'last'] }],
    });
    expect([checks[0].passed, statSync(detail.output).size]).toEqual([true, 200_000_011]);
    const peakKiB = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${worker}/status`, 'utf8'))[1]);
    expect(peakKiB * 1024).toBeLessThan(350e6);
    for (const reply of [await project.status(job_id), await project.call('job_logs', { job_id })])
      expect(JSON.stringify(reply).length).toBeLessThan(40_000);
  });

  test('bytes that are not UTF-8 are stored as they came, and shown safely', async () => {
    const { project } = fixture;
    const result = await project.call('vm_run', {
      vm_name: 'box',
      command: "head -c 20000 /dev/zero; printf '\\377\\376\\033[2Jend'",
    });
    expect(result).toMatchObject({ exit_code: 0, truncated: true, stdout_bytes: 20_009 });
    expect(result.stdout.endsWith('\ufffd\ufffd\x1b[2Jend') && result.stdout.length <= 8192).toBe(true);
    expect(readFileSync(result.stdout_path).subarray(20_000).toString('latin1')).toBe('\xff\xfe\x1b[2Jend');
    expect((await project.cli(['logs', result.job_id])).stdout).not.toContain('\x1b');
  });

  test('output too large to save fails the step', async () => {
    expect((await fly({ steps: [{ run: 'seq 100000', save: 'all' }] })).outcome).toMatch(/up to 64 KiB can be saved/);
  });
});
