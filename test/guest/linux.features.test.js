// The guest is this machine, through real OpenSSH, with a real X server of its own.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpus, hostname, release, totalmem, userInfo } from 'node:os';
import { dirname } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Project, until } from '../support/project.js';
import { startSshd } from '../support/sshd.js';
import { findPowerShell, QUIET } from '../windows-host/powershell.js';
import { addressTool } from './address-tool.js';
import { fileTools, guestTools } from './file-tools.js';

let sshd, project, call, display;
const children = [];

beforeAll(async () => {
  children.push(spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '800x600x24', '-nolisten', 'tcp', '-noreset']));
  display = { DISPLAY: `:${parseInt(await once(children[0].stdout, 'data'))}` };
  for (const title of ['Setup one', "Setup $(two)'"]) {
    children.push(spawn('xterm', ['-T', title, '-e', 'sleep', '600'], { env: { ...process.env, ...display } }));
  }
  sshd = await startSshd({ ...display, ...QUIET }, [dirname(findPowerShell())]);
  project = new Project(
    { machines: { box: { ssh: sshd.ssh } }, secrets: { KEY: { env: 'KEY' } } },
    { KEY: 'canary-key' },
  );
  call = await guestTools(project, 'box');
});
afterAll(async () => {
  children.forEach((child) => child.kill());
  await project.dispose();
  await sshd.stop();
});

addressTool((...args) => call(...args));

fileTools(
  (...args) => call(...args),
  () => sshd.home,
);

test('info, memory and processes are those of this machine', async () => {
  expect(await call('info')).toMatchObject({ hostname: hostname(), version: release(), user: userInfo().username });
  expect(await call('resources')).toMatchObject({
    memory_bytes: totalmem(),
    processors: cpus().length,
    load: expect.any(Number),
  });
  const { processes } = await call('processes', { match: '800x600x24', limit: 1000 });
  expect(processes).toContainEqual(
    expect.objectContaining({ pid: children[0].pid, parent: process.pid, name: 'Xvfb' }),
  );
});

test('services include the SSH server that is installed', async () => {
  expect((await call('services', { match: 'ssh' })).services).toContainEqual(expect.objectContaining({ name: 'ssh' }));
});

test('windows are listed and given the focus, and an ambiguous title is refused', async () => {
  expect(await call('resolution')).toEqual({ width: 800, height: 600 });
  await until('both windows', async () => (await call('windows', { match: 'Setup' })).total === 2);
  expect(await call('focus', { window: 'setup' })).toMatchObject({
    status: 'FAILED',
    outcome: expect.stringContaining('2 windows match'),
  });
  expect(await call('focus', { window: '$(two)' })).toMatchObject({ status: 'SUCCESS' });
  const focused = execFileSync('xdotool', ['getwindowfocus', 'getwindowname'], { env: { ...process.env, ...display } });
  expect(`${focused}`).toBe("Setup $(two)'\n");
  expect((await call('windows')).windows.filter((window) => window.focused)).toMatchObject([{ pid: children[2].pid }]);
});

test('a read works while a job holds the machine, and masks secrets', async () => {
  const job = await project.start({
    machine: 'box',
    steps: [{ run: 'echo {{secrets.KEY}} >key; echo ready; sleep 60' }],
  });
  await project.untilOutput(job, '1-1', 'ready');
  expect(await call('file_read', { path: 'key' })).toMatchObject({ content: '[secret KEY]\n' });
  await expect(call('file_mkdir', { path: 'x' })).rejects.toThrow(`held by job ${job}`);
  await project.call('job_control', { job_id: job, action: 'cancel' });
  await project.settled(job);
});

test('there is no registry', async () => {
  await expect(call('registry_read', { key: 'HKLM\\SOFTWARE' })).rejects.toThrow('Only Windows has a registry');
});

test('vm_powershell runs PowerShell 7, with values as data', async () => {
  const result = await project.call('vm_powershell', { vm_name: 'box', script: "'{{secrets.KEY}}'.Length; exit 3" });
  expect(result).toMatchObject({ exit_code: 3, stdout: '10\n' });
});
