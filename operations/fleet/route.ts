// Decides where a call runs. One about another host's machine or live job goes there, and evidence is read from a copy.
import { isMapping } from '../../domain/document.js';
import type { Depth } from '../../domain/fleet/errands.js';
import { parsePool, withoutHost } from '../../domain/fleet/hosts.js';
import { withQuestionShown } from '../jobs/answers.js';
import { JOB_ID } from '../jobs/watcher.js';
import type { Call, Result, Traits } from '../operation.js';
import { hostOfJob, refresh } from './copying.js';
import { findHost, isOwn, requireHost } from './directory.js';
import { forward } from './forward.js';
import { place } from './pools.js';

/** Either the other host's result, or the input with which to run here. */
export type Routed = { result: Result } | { input: unknown };

/** Their `vm_name` belongs to a plan, which is split by host when it is prepared. */
const PLANNERS = ['job_start', 'plan_validate', 'schedule_set'];
/** These need the job's host. */
const ON_HOST = ['job_open', 'job_finish', 'job_todo', 'job_rewind', 'hook_steering'];
/** These are better there, and make do with the copy while it is away. A message then waits in Temporal. */
const ON_HOST_IF_THERE = ['job_steer', 'job_control', 'job_inspect', 'job_view'];
/** Any other reader gets the whole black box. Those that follow a job keep their own copy up to date. */
const DEPTH_OF: Record<string, Depth | 'none'> = {
  ...{ job_status: 'none', job_logs: 'none', job_steer: 'none', job_control: 'none', job_view: 'none' },
  ...{ screen_source: 'none', job_timeline: 'events', job_step: 'events', job_checkpoints: 'events' },
  ...{ job_output: 'log', job_inspect: 'log', ...Object.fromEntries(ON_HOST.map((name) => [name, 'none'] as const)) },
};

export async function route(operation: Traits, given: unknown, call: Call): Promise<Routed> {
  if (!isMapping(given) || call.attachment) return { input: given };
  const { name } = operation;
  const { job_id, follows, vm_name } = given;
  const job = [job_id, follows].find(isJobId);
  if (job !== undefined) {
    const needsHost = ON_HOST.includes(name) || job !== job_id;
    const result = await routeByJob(
      operation,
      given,
      call,
      job,
      needsHost ? 'always' : ON_HOST_IF_THERE.includes(name),
    );
    const depth = DEPTH_OF[name] ?? 'whole';
    if (!result && !needsHost && depth !== 'none') await refresh(call, job, depth);
    if (result ?? job === job_id) return result ? { result } : { input: given };
  }
  const isMachines = typeof vm_name === 'string' && !PLANNERS.includes(name) && name !== 'screen_source';
  const placed = isMachines && (name === 'job_open' || !parsePool(vm_name)) ? await place(call, vm_name) : undefined;
  if (!placed) return { input: given };
  const input = { ...given, vm_name: placed.machine };
  return isOwn(call, placed.host) ? { input } : { result: await forward(call, placed.host, operation, input) };
}

/** Nothing if the call is to run here. */
async function routeByJob(
  operation: Traits,
  given: Record<string, unknown>,
  call: Call,
  job: string,
  goes: boolean | 'always',
): Promise<Result | undefined> {
  const name = goes ? await hostOfJob(call, job) : undefined;
  const host = name === undefined ? undefined : await (goes === 'always' ? requireHost : findHost)(call, name);
  if (!host || (goes !== 'always' && host.state === 'away')) return undefined;
  const input = withoutHost(given, host.name);
  return forward(
    call,
    host,
    operation,
    operation.name === 'job_control' ? await withQuestionShown(call, job, input) : input,
  );
}

const isJobId = (value: unknown): value is string => typeof value === 'string' && JOB_ID.test(value);
