import { expect, test } from 'vitest';
import { formatDuration, parseDuration } from '../../dist/domain/text/duration.js';

test.each([
  ['0', 0],
  ['500ms', 500],
  ['1.5s', 1500],
  ['2 Minutes', 120_000],
  ['1h30m', 5_400_000],
  ['1h 30m', 5_400_000],
  ['30', undefined],
  ['-1s', undefined],
  ['1,5h', undefined],
  ['3 hourz', undefined],
  ['', undefined],
])('reads "%s" as %s', (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test('writes durations as people do', () => {
  expect([80, 1500, 59_990, 125_000, 43_200_000].map(formatDuration)).toEqual(['80ms', '1.5s', '1m', '2m5s', '12h']);
});
