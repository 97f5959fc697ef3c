// A job that one release began must finish under the next, and its evidence must still open.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { describe, expect, test } from 'vitest';
import { Keyring } from '../../dist/host/primitives/keyring.js';
import { reportTo } from '../../dist/operations/evidence/report.js';
import { jobImport } from '../../dist/operations/evidence/transfer.js';
import { jobVerify } from '../../dist/operations/evidence/verify.js';
import { jobStatus } from '../../dist/operations/jobs/status.js';
import { dataConverterFor } from '../../dist/temporal/codec.js';
import { newHome } from '../evidence/boxes.js';
import { KEYRING, RELEASES, version } from './releases.js';

const DIST = join(import.meta.dirname, '../../dist');
const code = readFileSync(join(DIST, 'workflow-bundle.js'), 'utf8');
const read = (release, name) => readFileSync(join(RELEASES, release, name));
const historiesOf = (release) => JSON.parse(gunzipSync(read(release, 'histories.json.gz')));
Runtime.install({
  logger: new DefaultLogger('ERROR', () => undefined),
  telemetryOptions: { logging: { forward: {} } },
});

async function replayFailures(histories, bundle = code) {
  const dataConverter = dataConverterFor(new Keyring(KEYRING));
  const failures = [];
  for await (const { workflowId, error } of Worker.runReplayHistories(
    { workflowBundle: { code: bundle }, dataConverter },
    histories,
  ))
    if (error) failures.push(`${workflowId}: ${error.message}`);
  return failures;
}

describe.each(readdirSync(RELEASES))('of release %s', (release) => {
  test('every recorded workflow replays', async () => {
    expect(await replayFailures(historiesOf(release))).toEqual([]);
  });

  test('each black box verifies, gives the verdict that it had, and makes a report', async () => {
    const site = newHome();
    for (const [job_id, { head, status }] of Object.entries(JSON.parse(read(release, 'verdicts.json')))) {
      await site.call(jobImport, { file: join(RELEASES, release, `${job_id}.tar.gz`) });
      expect(await site.value(jobVerify, { job_id, head })).toMatchObject({ ok: true, sealed: true });
      expect(await site.value(jobStatus, { job_id })).toMatchObject(status);
      expect((await site.call(reportTo, { job_id, format: 'markdown' })).text).toContain(job_id);
    }
  });
});

test('this release has a record of each of its workflows', () => {
  const exports = readFileSync(join(DIST, 'workflows/index.js'), 'utf8').matchAll(/export \{(.+?)\}/g);
  const workflows = [...exports].flatMap(([, names]) => names.match(/\w+/g));
  expect(new Set(historiesOf(version).map(({ type }) => type))).toEqual(new Set(workflows));
});

test('the replay catches a workflow that has gained a step', async () => {
  const changed = code.replace('await this.activities.openJob(spec);', '{ await this.activities.record({}); $& }');
  const pilots = historiesOf(version).filter(({ type }) => type === 'pilot');
  expect(await replayFailures(pilots.slice(0, 1), changed)).toEqual([expect.stringMatching(/nondetermin/i)]);
});
