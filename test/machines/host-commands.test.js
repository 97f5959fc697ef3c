// A Windows host's launcher needs nothing but Node.js, so here it runs beside the one that other hosts use.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { identify } from '../../dist/host/primitives/processes.js';
import { createHostCommands, hostCommandOf } from '../../dist/machines/shells/host/index.js';
import { NodeCommands } from '../../dist/machines/shells/host/node-commands.js';
import { until } from '../support/project.js';

const signal = new AbortController().signal;

describe.each([
  ['through sh', (root) => createHostCommands(root, process.env)],
  ['with no program on PATH', (root) => new NodeCommands(root, { PATH: '' })],
])('a host command %s', (_, create) => {
  async function prepared(words, env = {}) {
    const cwd = mkdtempSync(join(tmpdir(), 'checkride host '));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    const command = { ...hostCommandOf(words, env), cwd };
    // Each call is another worker's.
    const commands = () => create(join(cwd, 'commands'));
    const look = (stdout = 0) => commands().look('a', { stdout, stderr: 0 }, 50, signal);
    await commands().prepare('a', command, signal);
    return {
      ...{ look, file: (name) => join(cwd, name) },
      launch: () => commands().launch('a', command, signal),
      kill: () => commands().kill('a', signal),
      discard: () => commands().discard('a', signal),
      ended: () => until('its end', () => look().then((seen) => seen.state !== 'running' && seen)),
    };
  }
  const node = (source, ...words) => [process.execPath, '-e', source, ...words];

  test('gets its words and variables as they are, and gives its output and exit code', async () => {
    const words = ['a b', '$(x) "q" %PATH% &', ''];
    const source = 'console.log(JSON.stringify(process.argv.slice(1))); console.error(process.env.V); process.exit(7)';
    const command = await prepared(node(source, ...words), { V: 'ä\n1' });
    await command.launch();
    const { stdout, stderr, ...end } = await command.ended();
    expect([JSON.parse(stdout), `${stderr}`, end]).toMatchObject([words, 'ä\n1\n', { state: 'exited', code: 7 }]);
    expect(`${(await command.look(7)).stdout}`).toBe(`${stdout.subarray(7)}`);
  });

  test('runs once however often it is launched, and never without its folder', async () => {
    const command = await prepared(node('fs.appendFileSync("count", "x")'));
    await Promise.all([command.launch(), command.launch(), command.launch()]);
    await command.ended();
    await command.launch();
    await command.discard();
    await command.launch();
    expect([readFileSync(command.file('count'), 'utf8'), (await command.look()).state]).toEqual(['x', 'missing']);
  });

  test('never starts once it has been killed', async () => {
    const command = await prepared(node('fs.appendFileSync("count", "x")'));
    await command.kill();
    await command.launch();
    expect([(await command.look()).state, existsSync(command.file('count'))]).toEqual(['killed', false]);
  });

  test('is killed with what it started', async () => {
    const source = 'console.log(child_process.spawn(process.execPath, ["-e", "setTimeout(() => {}, 9e4)"]).pid)';
    const command = await prepared(node(source));
    await command.launch();
    const child = await until('the child', async () => Number((await command.look()).stdout));
    expect((await command.look()).state).toBe('running');
    await command.kill();
    expect((await command.look()).state).toBe('killed');
    await until('the end of the child', () => !identify(child), 10_000);
  });

  test('is lost, and not started again, if its launcher is killed', async () => {
    const command = await prepared(
      node('console.log(process.ppid); setInterval(() => fs.existsSync("go") && process.exit(), 20)'),
    );
    await command.launch();
    process.kill(await until('the launcher', async () => Number((await command.look()).stdout)), 'SIGKILL');
    await command.launch();
    const { state, stdout } = await command.ended();
    writeFileSync(command.file('go'), '');
    await new Promise((resolve) => setTimeout(resolve, 300));
    expect([state, `${stdout}`.trim().split('\n').length]).toEqual(['lost', 1]);
  });

  test('that is not installed exits with 127, and says which', async () => {
    const command = await prepared(['no-such-program']);
    await command.launch();
    const { code, stderr } = await command.ended();
    expect([code, `${stderr}`]).toEqual([127, expect.stringContaining('no-such-program')]);
  });
});

test.each([false, true])(
  'a launcher yields to a claim that is made but not yet written (background: %s)',
  async (background) => {
    const cwd = mkdtempSync(join(tmpdir(), 'checkride-claim-'));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    // The launcher starts through setsid, so a rival in its place acts at the worst moment.
    const rival = ': >claim; (sleep 0.5; echo cancelled >claim) </dev/null >/dev/null 2>&1 &';
    writeFileSync(join(cwd, 'setsid'), `#!/bin/sh\n${rival}\nexec "$@"\n`, { mode: 0o755 });
    const commands = createHostCommands(join(cwd, 'commands'), { ...process.env, PATH: `${cwd}:${process.env.PATH}` });
    const command = { ...hostCommandOf(['touch', 'ran'], {}), cwd, background };
    await commands.prepare('a', command, signal);
    await commands.launch('a', command, signal);
    const claim = readFileSync(join(cwd, 'commands/a/claim'), 'utf8');
    expect([claim, existsSync(join(cwd, 'ran'))]).toEqual(['cancelled\n', false]);
  },
);

test.each([
  ['is gone', (commands) => commands.discard('a', signal)],
  [
    'is half removed',
    (_, folder) => ['prepared', 'claim'].forEach((name) => rmSync(join(folder, name), { force: true })),
  ],
])('a launcher that gets its orders when its folder %s runs nothing and claims nothing', async (_, remove) => {
  const cwd = mkdtempSync(join(tmpdir(), 'checkride-late-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const [commands, folder] = [new NodeCommands(cwd, {}), join(cwd, 'a')];
  await commands.prepare('a');
  const program = join(import.meta.dirname, '../../dist/machines/shells/host/launcher.js');
  const late = spawn(process.execPath, [program], { cwd: folder, stdio: ['pipe', 'ignore', 'ignore'] });
  // More than a pipe holds, so the launcher is up and reading once this is written.
  await new Promise((resolve) => late.stdin.write(' '.repeat(2 ** 21), resolve));
  await remove(commands, folder);
  late.stdin.end(JSON.stringify({ words: [process.execPath, '-e', 'fs.writeFileSync("ran", "")'], cwd, env: {} }));
  await once(late, 'exit');
  expect([existsSync(join(cwd, 'ran')), existsSync(join(folder, 'claim'))]).toEqual([false, false]);
});
