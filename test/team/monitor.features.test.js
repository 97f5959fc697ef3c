import { appendFileSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LOG_LIMITS } from '../../dist/host/primitives/log.js';
import { until } from '../support/project.js';
import { useShellProject } from '../support/shell-project.js';
import { startPrometheus } from './prometheus.js';

const RULES = join(import.meta.dirname, '../../examples/prometheus/alerts.yml');
const fixture = useShellProject();
const health = (url) =>
  fetch(`${url}/health`).then(
    async (response) => ({ status: response.status, ...(await response.json()) }),
    () => undefined,
  );

test('Prometheus reads how jobs went, and the example alerts on one that is blocked', async () => {
  const { project } = fixture;
  const { url } = await project.json(['monitor', '0']);
  const prometheus = await startPrometheus(project, url, [RULES]);
  onTestFinished(prometheus.stop);
  await project.fly({ name: 'confidential', machine: 'box', steps: [{ run: 'true' }, { run: 'false' }] });
  const { job_id } = await project.fly({ machine: 'box', steps: [{ confirm: 'Go on?' }] });

  await until('the alert', () => prometheus.query('ALERTS{alertname="CheckrideJobBlocked"}'));
  const values = await Promise.all(
    [
      'checkride_jobs_started_total{role="pilot"}',
      'checkride_jobs_ended_total{status="FAILED"}',
      'checkride_step_duration_seconds_count{status="ok"}',
      'checkride_jobs{phase="running"}',
      'checkride_temporal_up',
      'count(ALERTS{alertname!~"CheckrideJobBlocked|CheckrideDiskLow"})',
    ].map(prometheus.query),
  );
  expect(values).toEqual(['2', '1', '1', '0', '1', undefined]);
  const scrape = () => fetch(`${url}/metrics`).then((response) => response.text());
  expect(await scrape()).not.toMatch(/confidential|box/);

  process.kill((await project.up()).worker, 'SIGKILL');
  await until('the next worker', () => health(url));
  expect(await scrape()).toContain('checkride_jobs{phase="blocked"} 1');
  await project.call('job_control', { job_id, action: 'cancel' });
});

test('health fails while Temporal does not answer', async () => {
  const { project } = fixture;
  const [{ url }, { temporal }] = [await project.json(['monitor', '0']), await project.up()];
  expect(await health(url)).toMatchObject({ status: 200, ok: true });
  process.kill(temporal, 'SIGSTOP');
  const frozen = await health(url).finally(() => process.kill(temporal, 'SIGCONT'));
  expect(frozen).toMatchObject({ status: 503, checks: { temporal: false, disk: true } });
});

test('an address that is taken leaves the earlier one in force, and --off closes that', async () => {
  const { project, sshd } = fixture;
  const { url } = await project.json(['monitor', '0']);
  const { exitCode, stderr } = await project.cli(['monitor', String(sshd.port)]);
  expect([exitCode, stderr]).toEqual([3, expect.stringMatching(/EADDRINUSE.*Choose another address/)]);
  expect((await project.cli(['monitor', 'nowhere'])).exitCode).toBe(2);
  await until('the earlier address', () => health(url));
  expect(await project.json(['monitor', '--off'])).toMatchObject({ url: null });
  await until('the listener to close', async () => !(await health(url)));
});

test('the logs are lines of JSON, and a long one is rotated under its writer', async () => {
  const { project } = fixture;
  const file = join(project.home, 'logs/worker.log');
  const entriesOf = (path) =>
    readFileSync(path, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  expect(entriesOf(join(project.home, 'logs/supervisor.log'))).toContainEqual(
    expect.objectContaining({ level: 'info', message: 'Started the worker.', child: (await project.up()).worker }),
  );
  expect(entriesOf(file).length).toBeGreaterThan(0);
  for (let round = 1; round <= LOG_LIMITS.older + 1; round++) {
    appendFileSync(file, `${JSON.stringify({ round, filler: 'x'.repeat(LOG_LIMITS.bytes) })}\n`);
    await until('the rotation', () => statSync(file).size < LOG_LIMITS.bytes && !existsSync(`${file}.0`));
  }
  const { job_id } = await project.fly({ steps: [{ wait: '0s' }] });

  expect(entriesOf(file).at(-1)).toMatchObject({ message: 'A job ended.', job: job_id, status: 'SUCCESS' });
  expect([1, 2, 3].map((age) => entriesOf(`${file}.${age}`).findLast(({ round }) => round).round)).toEqual([4, 3, 2]);
  expect(existsSync(`${file}.4`)).toBe(false);
});
