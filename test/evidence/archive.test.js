import { existsSync, linkSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { create, Header } from 'tar';
import { expect, test } from 'vitest';
import { reportTo } from '../../dist/operations/evidence/report.js';
import { jobExport, jobImport } from '../../dist/operations/evidence/transfer.js';
import { jobVerify } from '../../dist/operations/evidence/verify.js';
import { jobStatus } from '../../dist/operations/jobs/status.js';
import { flipByte, newHome, writeJob } from './boxes.js';

const JOB = '20260101-000000-00000000';

function entry(path, { body = '', ...more } = {}) {
  const header = new Header({ path, type: 'File', mode: 0o600, size: body.length, mtime: new Date(0), ...more });
  header.encode();
  return Buffer.concat([header.block, Buffer.from(body), Buffer.alloc((512 - (body.length % 512)) % 512)]);
}
const archive = (...parts) => gzipSync(Buffer.concat([...parts, Buffer.alloc(1024)]));

test('a job and its child move to another home, where status, report and verify work', async () => {
  const [here, there] = [newHome(), newHome()];
  const child = await writeJob(here, { name: 'the child' });
  const before = (recorder) =>
    recorder.append('child', { type: 'child.started', child: child.job_id, name: 'the child' });
  const { job_id, folder, frame } = await writeJob(here, { status: 'FAILED', before });
  // As a program that removes duplicates leaves them.
  rmSync(join(child.folder, frame));
  linkSync(join(folder, frame), join(child.folder, frame));
  const { path: file, jobs } = await here.value(jobExport, { job_id });
  expect(jobs).toEqual([job_id, child.job_id]);

  expect(await there.value(jobImport, { file })).toEqual({ job_id, jobs, imported: jobs });
  expect(await there.value(jobVerify, { job_id })).toEqual(await here.value(jobVerify, { job_id }));
  expect(await there.value(jobStatus, { job_id })).toMatchObject({ status: 'FAILED', checks: [{ passed: false }] });
  expect(readFileSync((await there.value(reportTo, { job_id })).path, 'utf8')).toContain('<b>the child</b>');
  expect((await there.value(jobImport, { file })).imported).toEqual([]);
});

test('a job that runs, or was altered, is not exported', async () => {
  const site = newHome();
  const [running, altered] = [await writeJob(site, { status: undefined }), await writeJob(site)];
  flipByte(join(altered.folder, altered.frame));
  await expect(site.call(jobExport, { job_id: running.job_id })).rejects.toThrow('has not ended');
  await expect(site.call(jobExport, { job_id: altered.job_id })).rejects.toThrow('was altered');
  expect(readdirSync(site.cwd)).toEqual(['state']);
});

test.each([
  ['a path that climbs out', archive(entry(`${JOB}/../../../escaped`)), "not inside a job's folder"],
  ['a path that climbs out on Windows', archive(entry(`${JOB}/..\\..\\escaped`)), "not inside a job's folder"],
  ['an absolute path', archive(entry(`/${JOB}/job.json`)), "not inside a job's folder"],
  ['a file beside the jobs', archive(entry('keyring.json')), "not inside a job's folder"],
  ['a symbolic link', archive(entry(`${JOB}/frames`, { type: 'SymbolicLink', linkpath: '..' })), 'is a SymbolicLink'],
  ['a hard link', archive(entry(`${JOB}/job.json`, { type: 'Link', linkpath: 'token' })), 'is a Link'],
  ['a pipe', archive(entry(`${JOB}/job.json`, { type: 'FIFO' })), 'is a FIFO'],
  ['one name twice', archive(entry(`${JOB}/job.json`), entry(`${JOB}/JOB.json`)), 'twice'],
  ['a file of a terabyte', archive(entry(`${JOB}/big`, { size: 2 ** 40 })), 'more than 2 GiB'],
  ['endless padding', archive(entry(`${JOB}/job.json`), Buffer.alloc(8_000_000)), 'padded'],
  ['a second layer of compression', gzipSync(archive(entry(`${JOB}/job.json`))), 'not a whole archive'],
  ['a download that was cut short', archive(entry(`${JOB}/job.json`)).subarray(0, 40), 'not a whole archive'],
  ['no end', gzipSync(entry(`${JOB}/job.json`)), 'ends too soon'],
  ['no job', archive(), 'not a whole archive'],
  ['an empty file', Buffer.alloc(0), 'not a whole archive'],
  ['text', Buffer.from('hello\n'), 'not a whole archive'],
  ['a job with no events', archive(entry(`${JOB}/job.json`, { body: '{}' })), 'All events were removed'],
])('an archive with %s is refused, and leaves nothing', async (_, bytes, reason) => {
  const site = newHome();
  writeFileSync(join(site.cwd, 'in.tar.gz'), bytes);
  const refusal = { kind: 'input', message: expect.stringContaining(reason) };
  await expect(site.call(jobImport, { file: 'in.tar.gz' })).rejects.toMatchObject(refusal);
  const left = readdirSync(site.cwd, { recursive: true, withFileTypes: true }).filter(
    (each) => each.isFile() && !each.parentPath.endsWith('audit'),
  );
  expect(left.map(({ name }) => name).filter((name) => !['in.tar.gz', 'host-id', 'down'].includes(name))).toEqual([]);
});

test.each([
  ['a changed frame', {}, ({ folder, frame }) => flipByte(join(folder, frame)), 'frames/'],
  [
    'a frame that is a file of this host',
    { type: 'frame', path: '../../keyring.json' },
    undefined,
    'outside the black box',
  ],
  [
    'an event that would break the list of jobs',
    { type: 'step.ended', op: 'x' },
    undefined,
    'is not as Checkride writes',
  ],
  [
    'a check whose name is no text',
    { type: 'step.ended', op: 'x', path: 'x', outcome: { check: { name: 1 } } },
    undefined,
    'is not one that',
  ],
])('a well-formed archive with %s is refused', async (_, forged, tamper, reason) => {
  const [here, there] = [newHome(), newHome()];
  const job = await writeJob(here, { before: (recorder) => forged.type && forge(recorder, forged) });
  tamper?.(job);
  const file = join(there.cwd, 'in.tar.gz');
  await create({ file, cwd: here.home.path('jobs'), gzip: true }, [job.job_id]);
  await expect(there.call(jobImport, { file })).rejects.toThrow(reason);
  expect(existsSync(there.home.jobFolder(job.job_id))).toBe(false);
});

/** Chains an event that the recorder itself could not fold. */
function forge(recorder, body) {
  const take = recorder.take.bind(recorder);
  recorder.take = (line) => take(line, undefined);
  recorder.append('forged', body);
  recorder.take = take;
}

test('--max-size moves the limit', async () => {
  const [here, there] = [newHome(), newHome()];
  const { path: file } = await here.value(jobExport, { job_id: (await writeJob(here)).job_id });
  await expect(there.call(jobImport, { file, max_size: '1kB' })).rejects.toThrow('more than 1000 B');
  await expect(there.call(jobImport, { file, max_size: '12' })).rejects.toThrow('Write it with a unit');
  expect((await there.value(jobImport, { file, max_size: '1 MiB' })).imported).toHaveLength(1);
});
