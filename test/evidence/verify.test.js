import { appendFileSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Recorder } from '../../dist/blackbox/recorder.js';
import { jobVerify } from '../../dist/operations/evidence/verify.js';
import { editLines, flipByte, newHome, writeJob } from './boxes.js';

async function after(tamper, options) {
  const site = newHome();
  const job = await writeJob(site, options);
  await tamper(job, site);
  const { value, text, standing } = await site.call(jobVerify, { job_id: job.job_id });
  return { ...value, text, standing, named: value.problems.map(({ what, item, seq }) => `${what} ${item} ${seq}`) };
}

test('an untouched black box is intact and sealed', async () => {
  expect(await after(() => undefined)).toMatchObject({ ok: true, sealed: true, events: 12, files: 4, notes: [] });
});

test.each([
  ['a changed event', (lines) => (lines[6] = lines[6].replace('Exit code 0', 'Exit code 1')), ['changed event 7']],
  ['a changed first event', (lines) => (lines[0] = lines[0].replace('nightly', 'daily')), ['changed event 1']],
  ['a changed verdict', (lines) => (lines[11] = lines[11].replace('SUCCESS', 'FAILED')), ['changed event 12']],
  ['an event that is no longer JSON', (lines) => (lines[7] = 'x'), ['changed event 8']],
  ['a removed event', (lines) => lines.splice(7, 1), ['removed event 8']],
  ['a removed first event', (lines) => lines.shift(), ['removed event 1']],
  ['a removed end', (lines) => lines.splice(-3), ['removed event 10']],
  ['two swapped events', (lines) => lines.splice(2, 2, lines[3], lines[2]), ['reordered event 3']],
  ['a repeated event', (lines) => lines.splice(2, 0, lines[7]), ['added event 8', 'reordered event 3']],
])('%s is named', async (_, edit, named) => {
  expect(await after(({ events }) => editLines(events, edit))).toMatchObject({ ok: false, standing: 'failed', named });
});

test.each([
  ['frame', ({ frame }) => frame],
  ['output', () => 'output/1-1.stdout'],
  ['footage', () => 'video/vm.reel'],
  ['job', () => 'job.json'],
])('a changed or removed %s is named', async (item, pathOf) => {
  for (const [what, tamper] of Object.entries({ changed: flipByte, removed: rmSync })) {
    let path;
    const { problems, text } = await after((job) => tamper(join(job.folder, (path = pathOf(job)))));
    expect(problems).toMatchObject([{ what, item, path }]);
    expect(text).toContain(path);
  }
});

test('no single byte of the events can change unnoticed', async () => {
  const site = newHome();
  const { job_id, events } = await writeJob(site);
  const original = readFileSync(events);
  const check = async (at, bit) => {
    writeFileSync(events, Buffer.from(original).fill(original[at] ^ (1 << bit), at, at + 1));
    expect((await site.value(jobVerify, { job_id })).ok).toBe(false);
  };
  const places = fc.oneof(fc.nat(original.length - 1), fc.constantFrom(5, original.length - 1));
  await fc.assert(fc.asyncProperty(places, fc.nat(7), check), { seed: 7, numRuns: 60 });
});

test('a torn write is noted, the next worker mends it, and neither is tampering', async () => {
  const tear = ({ events }) => appendFileSync(events, '{"v":1,"stream":"ab');
  for (const status of ['SUCCESS', undefined])
    expect(await after(tear, { status })).toMatchObject({
      ok: true,
      notes: [expect.stringContaining('torn by a crash')],
    });

  const recovered = await after(
    async (job, { home }) => {
      // A power cut can also leave zeros where a line was, and bytes of output that no event has named yet.
      appendFileSync(job.events, '\0\0\0\0\n');
      tear(job);
      const recorder = new Recorder(job.folder, home.hostId);
      await recorder.commit('job/ended', { type: 'job.ended', status: 'CANCELLED', outcome: '', verified: false });
      recorder.close();
    },
    { status: undefined },
  );
  expect(recovered).toMatchObject({ ok: true, sealed: true, notes: [expect.stringContaining('damaged by a crash')] });
});

test('half of a last event is no torn write once it has been sealed', async () => {
  const { named } = await after(({ events }) => truncateSync(events, readFileSync(events).length - 20));
  expect(named).toEqual(['removed event 12']);
});

test('a black box with no seal, as a crash leaves it, is intact and says what it cannot know', async () => {
  const result = await after(({ events }) => rmSync(events.replace(/jsonl$/, 'seal')));
  expect(result).toMatchObject({ ok: true, sealed: false, notes: [expect.stringContaining('last event')] });
});

test('a verdict changed in the cache, which status reads, is named', async () => {
  const { problems } = await after(
    ({ folder }) => {
      const cache = join(folder, 'summary.json');
      writeFileSync(cache, readFileSync(cache, 'utf8').replace('"FAILED"', '"SUCCESS"'));
    },
    { status: 'FAILED' },
  );
  expect(problems).toMatchObject([{ path: 'summary.json' }]);
});

test('a second ending, chained and sealed as the worker would, is named, and so is a head that moved', async () => {
  const site = newHome();
  const { job_id, folder } = await writeJob(site, { status: 'FAILED' });
  const { head } = await site.value(jobVerify, { job_id });
  expect((await site.value(jobVerify, { job_id, head: head.slice(0, 16) })).ok).toBe(true);
  const recorder = new Recorder(folder, site.home.hostId);
  await recorder.commit('again', { type: 'job.ended', status: 'SUCCESS', outcome: '', verified: true });
  recorder.close();
  expect((await site.value(jobVerify, { job_id, head })).problems).toMatchObject([
    { message: expect.stringContaining(`not ${head}`) },
    { what: 'added', seq: 13 },
  ]);
});
