// The moment between a reset's intent and its record is too short to kill a worker in, so the retry is called directly.
import { expect, onTestFinished, test, vi } from 'vitest';
import { reset } from '../../dist/activities/steps/power/execution.js';

function retry(bootMark) {
  const resets = [];
  const machine = {
    ...{ name: 'vm', spec: {}, disconnect() {}, state: async () => 'running' },
    role: () => ({ bootMark, reset: async () => resets.push('reset') }),
  };
  const intended = (effect) => (effect === 'reset' ? { facts: { boot: 'first' } } : undefined);
  return { resets, outcome: reset({ kind: 'reset' }, { machine, intended, intend: async () => ({}) }) };
}

test('a retried reset that finds a new boot succeeds, and resets nothing', async () => {
  const { resets, outcome } = retry(async () => 'second');
  expect([(await outcome).status, resets]).toEqual(['ok', []]);
});

test('a retried reset that finds the same boot is unknown, and resets nothing', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const { resets, outcome } = retry(async () => (vi.setSystemTime(Date.now() + 6000), 'first'));
  await expect(outcome).rejects.toMatchObject({ kind: 'unknown' });
  expect(resets).toEqual([]);
});
