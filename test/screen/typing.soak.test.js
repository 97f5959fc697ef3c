// The whole matrix of the typing promise. The other lanes have time for only a part of it.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { until } from '../support/project.js';
import { typesAtConsole, typesInLayout } from './contract.js';
import { mixedText, qemuScreen, virtualBoxScreen } from './guests.js';

describe.each([
  ['QEMU', qemuScreen],
  ['VirtualBox', virtualBoxScreen],
])('%s', (_, open) => {
  let screen;
  beforeAll(async () => {
    screen = await open();
    screen.patience = '14m';
    await screen.fly({ wait: { text: 'vagrant@' } });
  });
  afterAll(() => screen?.close());

  typesAtConsole(() => screen, { busy: true });

  describe('with the pad', () => {
    beforeAll(() => screen.showPad());
    for (const layout of ['de', 'fr']) typesInLayout(() => screen, layout, 5000, { busy: true });
  });
});

it('loses no key while the host starves the thread that runs a VirtualBox guest', { timeout: 900_000 }, async () => {
  const [screen, text] = [await virtualBoxScreen(), mixedText(1000)];
  onTestFinished(() => screen.close());
  const log = readFileSync(join(screen.virtualBox.folder, 'guest/Logs/VBox.log'), 'utf8');
  const args = [join(import.meta.dirname, 'starve-thread.py'), /Process ID: (\d+)/.exec(log)[1], 'EMT'];
  const starver = spawn('/usr/bin/python3', args, { stdio: 'inherit' });
  onTestFinished(() => starver.kill());
  expect(await screen.typeAtConsole(text)).toBe(text);
  expect(starver.exitCode).toBeNull();
});

it('follows a command over guestcontrol across a kill, to its own exit code', { timeout: 900_000 }, async () => {
  const screen = await virtualBoxScreen();
  try {
    const { user, password } = screen.virtualBox;
    screen.configure({ guestcontrol: { user, password } });
    const { project } = screen;
    const run = 'echo once >>count; echo {{secrets.LICENCE}}; until [ -e go ]; do sleep 2; done; exit 200';
    const job = await project.start({ machine: 'vm', steps: [{ run, ok: 200 }] });
    await until('output while the command runs', () => project.events(job, 'command.output').length > 0, 300_000);
    process.kill((await project.up()).worker, 'SIGKILL');
    await screen.inside('touch go');
    await until('the end', async () => (await project.status(job)).status !== 'IN_PROGRESS', 300_000);
    expect(await project.status(job)).toMatchObject({ status: 'SUCCESS' });
    expect(project.output(job, '1-1')).toBe('[secret LICENCE]\n');
    expect(await screen.inside('cat count')).toBe('once');
  } finally {
    await screen.close();
  }
});
