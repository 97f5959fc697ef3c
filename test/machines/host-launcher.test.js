// The launcher of a Windows host passes a program's output on by itself.
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hostCommandOf } from '../../dist/machines/shells/host/index.js';
import { NodeCommands } from '../../dist/machines/shells/host/node-commands.js';
import { until } from '../support/project.js';

const signal = new AbortController().signal;

async function run(source, beforeLaunch) {
  const cwd = mkdtempSync(join(tmpdir(), 'checkride-launcher-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const commands = new NodeCommands(cwd, {});
  await commands.prepare('a');
  beforeLaunch?.(join(cwd, 'a'));
  await commands.launch('a', { ...hostCommandOf([process.execPath, '-e', source], {}), cwd }, signal);
  const look = () => commands.look('a', { stdout: 0, stderr: 0 }, 50, signal);
  return until('its end', () => look().then((seen) => seen.state !== 'running' && seen));
}

test('output that a full disk refuses is reported as lost, although the program exits with 0', async () => {
  const ended = await run('console.log("ERROR".repeat(1e5))', (folder) =>
    symlinkSync('/dev/full', join(folder, 'stdout')),
  );
  expect(ended).toMatchObject({ state: 'exited', code: 0, output_lost: true });
});

test('a program ends with its whole output, although a daemon of its own keeps the pipes', async () => {
  const daemon = '["-e", "setTimeout(() => {}, 9e4)"], { stdio: "inherit", detached: true }';
  const ended = await run(`const daemon = child_process.spawn(process.execPath, ${daemon});
    daemon.unref(); console.error(daemon.pid); console.log("x".repeat(1e6)); process.exitCode = 3`);
  process.kill(Number(ended.stderr));
  expect([ended.code, ended.stdout.length, ended.output_lost]).toEqual([3, 1e6 + 1, undefined]);
});
