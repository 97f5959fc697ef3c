// Black boxes on their way to a store and back. `open()` gives `{ store, place }`: an empty one, and how to name it.
import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Ledger } from '../../dist/blackbox/replica/ledger.js';
import { manifestKey, PART_BYTES, partKey } from '../../dist/blackbox/replica/manifest.js';
import { push } from '../../dist/blackbox/replica/push.js';
import { readTarget } from '../../dist/blackbox/replica/target.js';
import { fetchJob, replicate } from '../../dist/operations/evidence/replica.js';
import { pruneNow } from '../../dist/operations/evidence/retention.js';
import { jobVerify } from '../../dist/operations/evidence/verify.js';
import { newHome, writeJob } from '../evidence/boxes.js';

export function copyContract(open, variables) {
  async function setUp(options) {
    const [{ store, place }, here, there] = [open(), newHome('person', variables), newHome('person', variables)];
    const { to, ...rest } = place;
    await here.call(replicate, place);
    const [job, ledger] = [await writeJob(here, options), new Ledger(here.home, readTarget(here.home))];
    const sent = [];
    const counting = { put: (key, bytes) => store.put(key, bytes).then(() => sent.push(bytes.length)) };
    const copy = async (through = counting) => (
      sent.splice(0),
      await push(through, ledger, job.job_id, job.folder),
      sent
    );
    const fetch = (more) => there.value(fetchJob, { job_id: job.job_id, from: to, ...rest, ...more });
    return { ...job, store, here, there, copy, fetch };
  }

  test('a job comes back whole in another home, and retention waits until it has been copied', async () => {
    const { job_id, here, there, copy, fetch } = await setUp({ daysAgo: 2 });
    const prune = () => here.value(pruneNow, { max_age: '1d' });
    expect((await prune()).spared).toMatchObject([{ id: job_id, reason: expect.stringContaining('replica') }]);
    await expect(fetch()).rejects.toThrow(`has no job "${job_id}"`);
    await copy();
    const { head } = await here.value(jobVerify, { job_id });
    expect(await here.value(replicate, {})).toMatchObject({ replicated: 1, waiting: 0 });
    expect((await prune()).removed).toMatchObject([{ id: job_id }]);

    expect(await fetch({ job_id: undefined })).toEqual({ jobs: [job_id] });
    expect((await fetch()).imported).toEqual([job_id]);
    expect(await there.value(jobVerify, { job_id, head })).toMatchObject({ ok: true, sealed: true });
  });

  test('of a job that goes on only the new bytes are sent, and what a crash rewrote is sent again', async () => {
    const { job_id, folder, events, there, copy, fetch } = await setUp({ status: undefined });
    const [file, whole] = [join(folder, 'output/2-1.stdout'), readFileSync(events)];
    const first = randomBytes(PART_BYTES + 10);
    writeFileSync(file, first);
    appendFileSync(events, '{"torn');
    await copy();
    appendFileSync(file, 'seven b');
    expect((await copy()).slice(0, -1)).toEqual([7]);
    writeFileSync(file, Buffer.concat([first, Buffer.from('other')]));
    expect((await copy()).slice(0, -1)).toEqual([5]);

    await expect(fetch()).rejects.toThrow('--out FOLDER');
    await fetch({ out: 'rescued' });
    const rescued = (path) => readFileSync(join(there.cwd, 'rescued', job_id, path.slice(folder.length)));
    expect([rescued(file).equals(readFileSync(file)), rescued(events).equals(whole)]).toEqual([true, true]);
  });

  test('a copy that breaks off shows nothing, and goes on where it stopped', async () => {
    const { store, copy, fetch } = await setUp();
    let puts = 0;
    const failing = { put: (key, bytes) => (++puts > 3 ? Promise.reject(new Error('away')) : store.put(key, bytes)) };
    await expect(copy(failing)).rejects.toThrow('away');
    await expect(fetch()).rejects.toThrow('has no job');
    const resumed = (await copy()).length;
    expect(resumed).toBe((await (await setUp()).copy()).length - 3);
    expect((await fetch()).imported).toHaveLength(1);
  });

  test('a replica that was altered brings nothing in', async () => {
    const { job_id, store, there, copy, fetch } = await setUp();
    await copy();
    const manifest = JSON.parse(await store.get(manifestKey(job_id), PART_BYTES));
    const rewrite = (files) => store.put(manifestKey(job_id), Buffer.from(JSON.stringify({ v: 1, files })));
    await expect(fetch({ max_size: '100B' })).rejects.toThrow('--max-size');
    await rewrite([...manifest.files, { path: '../../escape', parts: [] }]);
    await expect(fetch()).rejects.toThrow('is damaged');
    await rewrite(manifest.files.filter(({ path }) => !path.startsWith('output/')));
    await expect(fetch()).rejects.toThrow('not as it was written');
    await rewrite(manifest.files);
    await store.put(partKey(job_id, manifest.files[0].parts[0]), Buffer.from('x'));
    await expect(fetch()).rejects.toThrow('was changed');
    expect(existsSync(there.home.jobFolder(job_id))).toBe(false);
  });
}
