// Every label takes its values from a closed list, so the number of series does not grow with the number of jobs.
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { JobRuntimes } from '../../activities/job-runtimes.js';
import type { Phase } from '../../domain/job/job.js';
import { spaceOf } from '../../host/primitives/free-space.js';
import type { Home } from '../../host/stores/home.js';

export interface Sources {
  home: Home;
  jobs: JobRuntimes;
  temporalAnswers: () => Promise<boolean>;
  /** The jobs that are open in Temporal, by phase. */
  phases: () => Promise<Phase[]>;
  /** How long each job's evidence has waited for the replica, in seconds. */
  replicaDelays: () => number[];
}

const STEP_SECONDS = [0.1, 0.5, 2, 10, 60, 300, 1800, 3600, 4 * 3600, 12 * 3600];
const PHASES: Phase[] = ['queued', 'running', 'pausing', 'paused', 'blocked', 'cleaning_up'];

export function createMetrics(sources: Sources): Registry {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  countEvents(registry, sources.jobs);
  gaugePhases(registry, sources.phases);
  const gauge = (name: string, help: string, read: () => Promise<number> | number): Gauge =>
    new Gauge({
      ...{ name: `checkride_${name}`, help, registers: [registry] },
      async collect() {
        this.set(await read());
      },
    });
  gauge('temporal_up', 'Whether Temporal answers.', async () => Number(await sources.temporalAnswers()));
  gauge('home_free_bytes', "Free space on the home's disk.", () => spaceOf(sources.home.root)?.free ?? NaN);
  gauge('replica_waiting_jobs', 'Jobs with evidence that the replica lacks.', () => sources.replicaDelays().length);
  gauge('replica_delay_seconds', 'How long the oldest of them has waited.', () =>
    sources.replicaDelays().reduce((longest, each) => Math.max(longest, each), 0),
  );
  return registry;
}

function countEvents(registry: Registry, jobs: JobRuntimes): void {
  const registers = [registry];
  const counter = (name: string, help: string, labelNames: string[]): Counter =>
    new Counter({ name: `checkride_${name}_total`, help, labelNames, registers });
  const started = counter('jobs_started', 'Jobs that began.', ['role']);
  const ended = counter('jobs_ended', 'Jobs that ended.', ['role', 'status']);
  const alarms = counter('alarms', "The watchdog's alarms, at each stage.", ['cause', 'stage']);
  const steps = new Histogram({
    ...{ name: 'checkride_step_duration_seconds', help: 'How long steps took.' },
    ...{ labelNames: ['status'], buckets: STEP_SECONDS, registers },
  });
  jobs.onEvent.push((event, { role }) => {
    if (event.type === 'job.started') started.inc({ role });
    if (event.type === 'job.ended') ended.inc({ role, status: event.status });
    if (event.type === 'watchdog.alarm') alarms.inc({ cause: event.cause, stage: event.stage });
    if (event.type === 'step.ended') steps.observe({ status: event.outcome.status }, event.ms / 1000);
  });
}

function gaugePhases(registry: Registry, read: Sources['phases']): Gauge {
  return new Gauge({
    ...{ name: 'checkride_jobs', help: 'Jobs that have not ended.', labelNames: ['phase'], registers: [registry] },
    async collect() {
      // With Temporal away the numbers are unknown, which is not the same as none.
      const phases = await read().catch(() => undefined);
      this.reset();
      for (const phase of phases ? PHASES : [])
        this.set({ phase }, phases?.filter((each) => each === phase).length ?? 0);
    },
  });
}
