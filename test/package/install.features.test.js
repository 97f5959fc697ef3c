// The package as its users get it: packed, or from a git URL, and installed outside the checkout.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { Project } from '../support/project.js';
import { gate } from '../support/shell-project.js';
import { startSshd } from '../support/sshd.js';
import { NODE_LINES, pathOfNode } from './tools.js';

const ROOT = join(import.meta.dirname, '../..');
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'checkride-package-')));
const [repository, fromTarball, fromGit] = ['repository', 'from tarball', 'from-git'].map((name) =>
  join(scratch, name),
);
let sshd;

vi.setConfig({ testTimeout: 900_000, hookTimeout: 900_000 });

async function install(folder, ...source) {
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  await execa('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', ...source], { cwd: folder });
}

beforeAll(async () => {
  sshd = await startSshd();
  // A copy, because packing builds anew, and other tests are using dist/.
  const { stdout } = await execa('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: ROOT,
  });
  for (const file of stdout.split('\0').filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(repository, file));
  const git = (...args) =>
    execa('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: repository });
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'All']]) await git(...args);
  symlinkSync(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
  const [{ filename }] = JSON.parse(
    (await execa('npm', ['pack', '--json', '--foreground-scripts=false'], { cwd: repository })).stdout,
  );
  await install(fromTarball, '--ignore-scripts', join(repository, filename));
});
afterAll(async () => {
  await sshd.stop();
  rmSync(scratch, { recursive: true, force: true });
});

/** From `init` to a verdict, with the worker killed on the way. */
async function flyFrom(installed, line) {
  const project = new Project(undefined, { PATH: dirname(pathOfNode(line)) + delimiter + process.env.PATH });
  onTestFinished(() => project.dispose());
  const options = { cwd: project.folder, env: project.env, extendEnv: false };
  const checkride = async (...args) =>
    JSON.parse((await execa(join(installed, 'node_modules/.bin/checkride'), [...args, '--json'], options)).stdout);
  const { user, port, key } = sshd.ssh;
  await checkride('init', '--ssh', `${user}@127.0.0.1:${port}`, '--key', key);
  expect(await checkride('run', 'first-flight.yaml')).toMatchObject({ status: 'SUCCESS', verified: true });

  const mark = `${line}-${installed.length}`;
  project.write('setup.sh', `echo once >> runs-${mark}; ${gate(`go-${mark}`)}`);
  const steps = [{ upload: { from: 'setup.sh', to: 'setup.sh' } }, { run: 'sh setup.sh' }];
  project.write('plan.yaml', { machine: 'server', steps, checks: [{ run: `cat runs-${mark}`, equals: 'once' }] });
  const { job_id } = await checkride('run', 'plan.yaml', '--detach');
  await project.untilOutput(job_id, '2-1', 'waiting');
  const { pids, dashboard } = await checkride('up');
  const [node, ...args] = readFileSync(`/proc/${pids.worker}/cmdline`, 'utf8').split('\0');
  expect([
    (await execa(node, ['--version'])).stdout.split('.')[0],
    args.some((word) => word.startsWith(installed)),
  ]).toEqual([`v${line}`, true]);
  expect((await fetch(dashboard)).status).toBe(200);
  process.kill(pids.worker, 'SIGKILL');
  sshd.write(`go-${mark}`);
  expect(await checkride('wait', job_id)).toMatchObject({ status: 'SUCCESS', verified: true });
  expect(await checkride('report', job_id)).toMatchObject({ intact: true });
  return options;
}

test.each(NODE_LINES)('the tarball flies a job on Node %s', async (line) => {
  await flyFrom(fromTarball, line);
});

test('the tarball holds all that the build made, the plugin and the examples, and no test', async () => {
  const list = async (folder, ...paths) =>
    (await execa('find', [...paths, '-type', 'f'], { cwd: folder })).stdout.split('\n').sort();
  const installed = join(fromTarball, 'node_modules/checkride');
  const parts = ['dist', 'plugin', '.claude-plugin', 'examples', 'docs'];
  expect(await list(installed, ...parts)).toEqual(await list(repository, ...parts));
  expect(existsSync(join(installed, 'test'))).toBe(false);
});

test('a git URL installs and flies one too', async () => {
  await install(fromGit, `git+${pathToFileURL(repository)}`);
  await flyFrom(fromGit, '20');
});

const PROGRAM = `
import { CheckrideError, connect, type JobStatus } from 'checkride';

const checkride = connect({ actor: 'release-script' });
const plan = { machine: 'box', steps: [{ confirm: 'Go?' }], checks: [{ run: 'echo {{vars.n}}', equals: '7' }], vars: { n: null } };
const job = await checkride.start({ plan, vars: { n: 7 } });
const blocked: JobStatus = await job.wait();
const { state } = await job.steer('nearly');
await checkride.job(job.id).resume();
const seen: string[] = [];
const end = await job.wait({ onStatus: ({ status }) => seen.push(status) });

const slow = await checkride.start({ plan: 'steps: [{ wait: 1h }]' });
const gaveUp = await slow.wait({ signal: AbortSignal.timeout(500) }).catch((error: Error) => error.name);
await slow.cancel();
const refused = await checkride.validate({ plan: 'steps: [strat]' }).catch((error) => error instanceof CheckrideError && error.kind);
// @ts-expect-error A job needs a plan or a goal.
await checkride.start({ vm_name: 'box' }).catch(() => undefined);
console.log(JSON.stringify([blocked.status, state, end.verified, seen.at(-1), gaveUp, (await slow.wait()).status, refused]));
await checkride.close();
`;

test('a TypeScript program compiles against the library, starts, steers and awaits jobs, and then ends', async () => {
  const project = new Project({ machines: { box: { ssh: sshd.ssh } } });
  onTestFinished(() => project.dispose());
  writeFileSync(join(fromTarball, 'program.ts'), PROGRAM);
  const flags = ['--strict', '--module', 'nodenext', '--target', 'es2023'];
  await execa(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), ...flags, 'program.ts'], {
    cwd: fromTarball,
  });
  const { stdout } = await execa(process.execPath, [join(fromTarball, 'program.js')], {
    cwd: project.folder,
    env: project.env,
    extendEnv: false,
  });
  expect(JSON.parse(stdout)).toEqual(['BLOCKED', 'answered', true, 'SUCCESS', 'TimeoutError', 'CANCELLED', 'input']);
});
