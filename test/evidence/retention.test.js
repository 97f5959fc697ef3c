import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Fence } from '../../dist/host/stores/fence.js';
import { Trash } from '../../dist/host/stores/listings.js';
import { reportTo } from '../../dist/operations/evidence/report.js';
import { pruneNow, retention } from '../../dist/operations/evidence/retention.js';
import { jobExport, jobImport } from '../../dist/operations/evidence/transfer.js';
import { jobStatus } from '../../dist/operations/jobs/status.js';
import { newHome, writeJob } from './boxes.js';

const ids = (...jobs) => jobs.map(({ job_id }) => job_id).sort();
const left = ({ home }) => readdirSync(home.path('jobs')).sort();

test('by age: old jobs go, and their status stays', async () => {
  const site = newHome();
  const [old, young] = [await writeJob(site, { daysAgo: 91, status: 'FAILED' }), await writeJob(site, { daysAgo: 89 })];
  const rehearsal = await site.value(pruneNow, { max_age: '90d', dry_run: true });
  expect(rehearsal.removed).toMatchObject([{ id: old.job_id, reason: 'age' }]);
  expect(left(site)).toEqual(ids(old, young));

  expect(await site.value(pruneNow, { max_age: '90d' })).toEqual({ ...rehearsal, dry_run: false });
  expect(left(site)).toEqual(ids(young));
  expect(readdirSync(site.home.path('discarded'))).toEqual([]);
  const { job_id } = old;
  expect(await site.value(jobStatus, { job_id })).toMatchObject({ job_id, status: 'FAILED', phase: 'finished' });
  await expect(site.call(reportTo, { job_id })).rejects.toThrow('Retention removed its black box');
});

test('no limit on evidence takes a deleted machine out of the trash', async () => {
  const site = newHome();
  const trash = new Trash(site.home, 'p');
  const entry = { id: 'ab12', project: 'p', deleted_at: new Date().toISOString() };
  trash.put(entry);
  await writeJob(site, { daysAgo: 2 });
  expect((await site.value(pruneNow, { max_age: '1d' })).removed).toHaveLength(1);
  expect(trash.all()).toEqual([entry]);
});

test('by size: the oldest go, and no more than needed', async () => {
  const site = newHome();
  const jobs = [];
  for (const daysAgo of [1, 4, 2, 3]) jobs.push(await writeJob(site, { daysAgo }));
  const { kept_bytes: all } = await site.value(pruneNow, { max_size: '1GB' });
  const { kept_bytes, freed_bytes } = await site.value(pruneNow, { max_size: `${Math.round(all * 0.6)}B` });
  expect(left(site)).toEqual(ids(jobs[0], jobs[2]));
  expect(kept_bytes + freed_bytes).toBe(all);
});

test("no limit takes a running job, its family, a machine's holder or a schedule's last good run", async () => {
  const site = newHome();
  const run = (daysAgo, status, spec) => writeJob(site, { daysAgo, status, spec });
  const running = await run(9, undefined);
  const child = await run(8, 'SUCCESS', { root: running.job_id, parent: running.job_id });
  const holder = await run(7, 'CANCELLED');
  new Fence(site.home.machineFolder('key')).grant(holder.job_id);
  await run(6, 'SUCCESS', { schedule: 'nightly' });
  const lastGood = await run(5, 'SUCCESS', { schedule: 'nightly' });
  const itsChild = await run(5, 'SUCCESS', { root: lastGood.job_id, parent: lastGood.job_id });
  await run(4, 'FAILED', { schedule: 'nightly' });
  const otherProject = await run(8, 'SUCCESS', { schedule: 'nightly', project: 'other' });
  await run(1, 'SUCCESS');

  const { text } = await site.call(pruneNow, { max_age: '0', max_size: '0' });
  expect(left(site)).toEqual(ids(running, child, holder, lastGood, itsChild, otherProject));
  expect(text).toContain(`kept ${lastGood.job_id}: it is the last good run of the schedule nightly`);
  expect(text).toContain(`kept ${running.job_id}: it has not ended`);
});

test('an imported job is as old as its import', async () => {
  const [here, there] = [newHome(), newHome()];
  const { path: file } = await here.value(jobExport, { job_id: (await writeJob(here, { daysAgo: 400 })).job_id });
  await there.call(jobImport, { file });
  expect((await there.value(pruneNow, { max_age: '1d' })).removed).toEqual([]);
});

test('the standing limits are shown, changed one at a time, used by prune, and lifted', async () => {
  const site = newHome();
  await writeJob(site, { daysAgo: 31 });
  await expect(site.call(pruneNow, {})).rejects.toThrow('no limit');
  await expect(site.call(retention, { max_age: '30' })).rejects.toThrow('like 30d');
  await site.call(retention, { max_age: '30d' });
  expect(await site.value(retention, { max_size: '1.5GB' })).toEqual({ max_age_ms: 30 * 86_400_000, max_bytes: 1.5e9 });
  expect((await site.value(pruneNow, {})).removed).toHaveLength(1);
  expect((await site.call(retention, { off: true })).text).toContain('No evidence is removed');
});
