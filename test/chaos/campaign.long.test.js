import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runCampaign } from './campaign.js';

const ROOT = join(import.meta.dirname, '../..');
const timeout = 15 * 60_000;

test('a short campaign breaks no promise', { timeout }, async () => {
  const { violations, commands, steering } = await runCampaign({ seed: 1, faults: 15 });
  expect(violations).toEqual([]);
  expect(Math.min(commands, steering)).toBeGreaterThan(5);
});

test('the audit fails a build in which a new worker starts a command again', { timeout }, async () => {
  const copy = mkdtempSync(join(tmpdir(), 'checkride-mutant-'));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  for (const name of ['bin', 'dist', 'package.json']) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  const mutate = (name, from, to) => {
    const file = join(copy, 'dist/activities/commands', name);
    expect(readFileSync(file, 'utf8')).toContain(from);
    writeFileSync(file, readFileSync(file, 'utf8').replace(from, to));
  };
  mutate('run-command.js', 'bootOf(context, name) === undefined', 'true');
  mutate('open-command.js', '-${command}`', '-${command}-${process.pid}`');

  const campaign = { seed: 1, faults: 6, mix: { 'kill the worker': 1 }, bin: join(copy, 'bin/checkride.js') };
  expect((await runCampaign(campaign)).violations).toContainEqual(expect.stringMatching(/begun" happened \d times/));
});
