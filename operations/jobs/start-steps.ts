import type { JobStatus } from '../../domain/job/status.js';
import { emptyDraft } from '../../domain/plan/draft.js';
import { DEFAULT_DEADLINE } from '../../domain/plan/plan.js';
import { text, timeLimit } from '../../domain/schema/fields.js';
import type { Action } from '../../domain/steps/index.js';
import { milliseconds } from '../../domain/text/duration.js';
import type { Call } from '../call.js';
import { dispatch } from './dispatch.js';
import { prepareDraft } from './prepare.js';
import { JobWatcher } from './watcher.js';

export const jobOptions = {
  timeout: timeLimit.optional().describe('Stop it after this long, such as 3h; by default 12h'),
  key: text.max(200).optional().describe('Idempotency key: the same key returns the same job'),
};

interface RemoteCall {
  tool: string;
  name: string;
  actions: Action[];
  vm_name?: string;
  timeout?: string;
  key?: string;
}

/** Starts a job of these steps and returns at once. Unlike a direct call, it queues for its machine however long. */
export async function startSteps(
  call: Call,
  { tool, name, actions, vm_name, timeout, key }: RemoteCall,
): Promise<JobStatus> {
  const { session } = call;
  const draft = emptyDraft();
  if (timeout !== undefined && milliseconds(timeout) > milliseconds(DEFAULT_DEADLINE)) draft.header.deadline = timeout;
  const common = { machine: vm_name, timeout, folder: session.cwd, place: {}, machinePlace: {} };
  draft.steps.push(...actions.map((action, index) => ({ path: `${index + 1}`, action, ...common })));
  const prepared = await prepareDraft(session, draft, { subject: `The call of ${tool}`, name });
  return new JobWatcher(call, await dispatch(call, prepared, { role: 'mechanic', key })).status();
}
