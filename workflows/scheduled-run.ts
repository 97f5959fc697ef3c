// One due time of a schedule. It lasts as long as its job does, which is what Temporal's overlap policy goes by.
import {
  ApplicationFailure,
  CancellationScope,
  executeChild,
  isCancellation,
  proxyActivities,
  workflowInfo,
} from '@temporalio/workflow';
import { hostQueue, isSealed } from '../domain/job/messages.js';
import type { RunInput, RunRequest, ScheduleActivities } from '../domain/schedule/schedule.js';
import { inspector } from './inspector.js';

export async function scheduledRun(input?: RunInput): Promise<void> {
  const { workflowId, runId, startTime } = workflowInfo();
  if (!isSealed(input) || !workflowId.startsWith(`${input.schedule}-`))
    throw ApplicationFailure.nonRetryable("The schedule's input was not sealed with this home's keys.");
  const { host, schedule } = input;
  const activities = proxyActivities<ScheduleActivities>({
    taskQueue: hostQueue(host),
    startToCloseTimeout: '30 days',
    heartbeatTimeout: '3s',
    retry: { initialInterval: '100ms', maximumInterval: '10s' },
  });
  // Temporal ends the id with the time for which it was due.
  const due = new Date(Date.parse(workflowId.slice(schedule.length + 1)) || startTime).toISOString();
  const stamp = (time: string): string => time.replace(/\D/g, '');
  const request = { schedule, run: `${stamp(due)}-${stamp(startTime.toISOString())}-${runId.slice(-8)}` };

  const begun = await CancellationScope.nonCancellable(() => activities.beginRun({ ...request, due }));
  if ('inspect' in begun)
    return CancellationScope.nonCancellable(() => inspect(activities, request, host, begun.inspect));
  if (!('job' in begun)) return;
  await activities.followRun(request).catch((error: unknown) => {
    if (!isCancellation(error)) throw error;
    return CancellationScope.nonCancellable(() => activities.followRun({ ...request, cancel: true }));
  });
}

async function inspect(
  activities: ScheduleActivities,
  request: RunRequest,
  host: string,
  jobs: string[],
): Promise<void> {
  const result = await executeChild(inspector, { args: [{ host, jobs, size: 'quick', audience: 'person' }] }).catch(
    () => undefined,
  );
  const troubled = result?.inspections
    .filter(({ status, cause }) => status === 'BLOCKED' || (status === 'IN_PROGRESS' && cause !== undefined))
    .map(({ job_id, finding }) => ({ job_id, finding }));
  await activities.endInspection({ ...request, troubled, count: result?.inspections.length ?? 0 });
}
