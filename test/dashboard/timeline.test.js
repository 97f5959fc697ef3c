import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readLines, readLinesBackward } from '../../dist/blackbox/events.js';
import { pageAfter, pageBefore } from '../../dist/blackbox/timeline.js';
import { EMPTY_TIMELINE, withEarlier, withLater } from '../../dist/domain/dashboard/timeline.js';
import { latestBreak } from '../../dist/domain/schedule/history.js';
import { newHome, writeJob } from '../evidence/boxes.js';

test('a file read backward has the same whole lines as one read forward', () => {
  const file = join(newHome().cwd, 'lines');
  const length = fc.constantFrom(0, 1, 300, 65_534, 65_535, 65_536, 140_000);
  const property = fc.property(fc.array(length, { maxLength: 6 }), length, (lengths, torn) => {
    writeFileSync(file, lengths.map((each, at) => `${String(at).repeat(each)}\n`).join('') + 'x'.repeat(torn));
    const read = (lines) => [...lines].map(({ bytes, end }) => `${bytes.length} ${bytes[0]} ${bytes.at(-1)} ${end}`);
    expect(read(readLinesBackward(file)).reverse()).toEqual(read(readLines(file)));
  });
  fc.assert(property, { seed: 9, numRuns: 60 });
});

test('a timeline read back page by page is the one read from its start, though a step spans the pages', async () => {
  const before = (recorder) => {
    const begin = (op) =>
      recorder.append(`${op}/started`, { type: 'step.started', op, path: op, title: op, action: { kind: 'start' } });
    const end = (op) =>
      recorder.append(`${op}/ended`, { type: 'step.ended', op, path: op, outcome: { status: 'ok', summary: op } });
    begin('goal');
    for (const op of 'abcdefg') [begin(op), end(op)];
    end('goal');
  };
  const { folder, events } = await writeJob(newHome(), { before });
  appendFileSync(events, '{"v":1,"torn');
  const whole = pageAfter(folder, {});
  let page = pageBefore(folder, undefined, 2);
  let timeline = withLater(EMPTY_TIMELINE, page.changes);
  expect([timeline.entries.map(({ id }) => id), page.cursor]).toEqual([['f', 'g'], whole.cursor]);
  while (page.earlier) timeline = withEarlier(timeline, (page = pageBefore(folder, page.earlier, 2)).changes);
  expect(timeline).toEqual(withLater(EMPTY_TIMELINE, whole.changes));
  expect(timeline.entries.find(({ id }) => id === 'goal').status).toBe('ok');
});

test.each([
  ['SSS', undefined],
  ['FFSFS', { first_bad: 1, last_good: 2, mended: false }],
  ['SMFCFMS', { first_bad: 4, last_good: 6, mended: true }],
  ['FF', { first_bad: 1, last_good: undefined, mended: false }],
])('the runs %s, newest first, last broke at %o', (letters, expected) => {
  const states = { S: 'SUCCESS', F: 'FAILED', M: 'MISSED', C: 'CANCELLED' };
  const broke = latestBreak([...letters].map((letter, id) => ({ id, status: states[letter] })));
  expect(broke && { ...broke, first_bad: broke.first_bad.id, last_good: broke.last_good?.id }).toEqual(expected);
});
