// What is left of a job that retention took: its last status, so that its id and its idempotency key still answer.
import { originOf, type JobOrigin } from '../domain/job/job.js';
import { statusOf, type JobStatus } from '../domain/job/status.js';
import type { Summary } from '../domain/job/summary.js';
import { readJson, replaceFile } from '../host/primitives/files.js';
import type { Home } from '../host/stores/home.js';
import { specIfSound } from './spec.js';

const fileOf = (home: Home, job: string): string => home.path('removed', `${job}.json`);

export function noteRemoval(home: Home, job: string, summary: Summary): void {
  const now = Date.now();
  const spec = specIfSound(home.jobFolder(job));
  const facts = { job, summary, detail: { black_box: home.jobFolder(job) }, now };
  const last = statusOf({ ...facts, engine: 'up', audience: 'person' });
  const { name, status, phase, scope, outcome, verified, steps_done, started_at, ended_at, checks } = last;
  const removed_at = new Date(now).toISOString();
  // What a guest printed goes with the black box, except where the verdict quotes it.
  const verdicts = checks.map(({ name, passed }) => ({ name, passed, expected: '', actual: '' }));
  const kept = { name, status, phase, scope, outcome, verified, steps_done, started_at, ended_at, checks: verdicts };
  replaceFile(fileOf(home, job), JSON.stringify({ v: 1, removed_at, origin: spec && originOf(spec), ...kept }));
}

export function originOfRemoved(home: Home, job: string): JobOrigin | undefined {
  return readJson<{ origin?: JobOrigin }>(fileOf(home, job))?.origin;
}

export function statusOfRemoved(home: Home, job: string): JobStatus | undefined {
  const found = readJson<JobStatus & { v: 1; removed_at: string; origin?: JobOrigin }>(fileOf(home, job));
  if (!found) return undefined;
  const { v, removed_at, origin, ...kept } = found;
  return {
    ...kept,
    ...{ job_id: job, issues: [], blocked_by: null, step: null, steering: [] },
    detail: { black_box: home.jobFolder(job) },
    next: `Nothing to do. Retention removed its black box at ${removed_at}.`,
  };
}
