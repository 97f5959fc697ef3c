import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { isSealed } from '../domain/messages.js';
import type { ScheduleActivities } from '../domain/schedule/schedule.js';
import type { Home } from '../host/home.js';
import type { MachinePool } from '../machines/pool.js';
import { createReads } from '../machines/reads.js';
import { createChildActivities, type ChildActivities } from './child-activities.js';
import { Executions } from './executions.js';
import { createInspectorActivities, type InspectorActivities, type InspectorRoles } from './inspector/index.js';
import { createJobActivities, type JobActivities } from './job-activities.js';
import type { JobRuntimes } from './job-runtime.js';
import { abandon, createLeaseActivities, type LeaseActivities, type LeaseClient } from './lease-activities.js';
import { createNotifyActivities, type NotifyActivities } from './notify.js';
import { createPilotActivities, type PilotActivities } from './pilot/index.js';
import { createReplayActivities, type ReplayActivities } from './replay/index.js';
import { filmJobs } from './screen/studio.js';
import { createPreflightActivities, type PreflightActivities } from './preflight/index.js';
import { createRetryActivities, type RetryActivities, type Starter } from './unattended/retry.js';
import { wakeWatchdogs } from './watchdog/wake.js';

export type Activities = JobActivities &
  ChildActivities &
  LeaseActivities &
  PilotActivities &
  ReplayActivities &
  PreflightActivities &
  NotifyActivities &
  RetryActivities &
  ScheduleActivities &
  InspectorActivities;
type Activity = (input: never) => Promise<unknown>;

const HEARTBEAT_MS = 750;

export function createActivities(
  home: Home,
  pool: MachinePool,
  jobs: JobRuntimes,
  client: LeaseClient & Starter & Pick<InspectorRoles, 'describe' | 'listRunning'>,
  schedules: ScheduleActivities,
): Record<string, Activity> {
  filmJobs(home, pool, jobs);
  const executions = new Executions(jobs);
  void wakeWatchdogs(home, jobs, client);
  const activities: Record<keyof Activities, Activity> = {
    ...createJobActivities(home, jobs, executions),
    ...createLeaseActivities(home, jobs, executions, client),
    ...createChildActivities(home, jobs, (job) => abandon(jobs, executions, client, job)),
    ...createNotifyActivities(home, jobs),
    ...schedules,
    ...createRetryActivities(jobs, client),
    ...createInspectorActivities(home, {
      screenshot: (input) => createReads(pool).screenshot(input),
      describe: (job) => client.describe(job),
      listRunning: (waitMs) => client.listRunning(waitMs),
    }),
    ...createPreflightActivities(jobs),
    ...createReplayActivities(jobs),
    ...createPilotActivities(jobs, executions),
  };
  return Object.fromEntries(Object.entries(activities).map(([name, activity]) => [name, attended(activity)]));
}

/** Refuses unsealed input, heartbeats, and gives up the attempt (never the work) when Temporal no longer wants it. */
function attended(activity: Activity): Activity {
  return async (input) => {
    if (!isSealed(input)) throw ApplicationFailure.nonRetryable("The input was not sealed with this home's keys.");
    const context = Context.current();
    const timer = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return await Promise.race([activity(input), context.cancelled]);
    } finally {
      clearInterval(timer);
    }
  };
}
