import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { readEvents } from '../../blackbox/events.js';
import { readSpec } from '../../blackbox/spec.js';
import { badInput } from '../../domain/errors.js';
import type { JobEvent } from '../../domain/job/event.js';
import { isAnswer, STEERING_LIMIT, type Control, type JobMessage } from '../../domain/job/messages.js';
import { PREFLIGHT } from '../../domain/job/preflight.js';
import { formatStatus, type JobStatus } from '../../domain/job/status.js';
import type { SteeringState } from '../../domain/job/summary.js';
import { blockedAmong } from '../../domain/mission/status.js';
import type { WrittenBudget } from '../../domain/pilot/budget.js';
import { budgetSchema } from '../../domain/pilot/schemas.js';
import { text } from '../../domain/schema/fields.js';
import { oneLine, printable } from '../../domain/text/format.js';
import { pollUntil } from '../../host/primitives/waiting.js';
import { SecretValues } from '../../host/stores/secret-values.js';
import { requireMayDirect } from '../access/reach.js';
import type { Call } from '../call.js';
import { childrenToSteer, childToControl } from '../missions/routing.js';
import { defineOperation } from '../operation.js';
import { budgetOnResume } from '../pilot/budget.js';
import { confirmOnResume } from '../vagrant/confirm.js';
import { lateAnswer, requireMeant } from './answers.js';
import { jobId } from './status.js';
import { JobWatcher } from './watcher.js';

interface ControlRequest {
  job_id: string;
  action: Control;
  question_id?: string;
  budget?: WrittenBudget;
}

type Controlled = JobStatus & { answered?: { question_id: string; question: string; received: boolean } };

const RECEIPT_MS = 5000;
const UNREAD_LIMIT = 200;

export const jobSteer = defineOperation({
  name: 'job_steer',
  routing: { toJob: 'if_there', copies: 'none' },
  toolset: 'jobs',
  effect: 'act',
  description:
    'Send a message to a running job. Its pilot reads it before it acts again, and answers in job_status. It never confirms a blocked step.',
  input: z.strictObject({ job_id: jobId, message: text.max(STEERING_LIMIT) }),
  handle: async ({ job_id, message }, call) => {
    const watcher = new JobWatcher(call, job_id);
    const children = watcher.summary.children ? childrenToSteer(call.session, await watcher.status()) : [];
    if (children.length > 0) await requireMayDirect(call, job_id);
    const [first = job_id, ...others] = children;
    const [sent] = await Promise.all([steer(call, first, message), ...others.map((job) => steer(call, job, message))]);
    return { ...sent, job_id, children: children.length > 0 ? children : undefined };
  },
  format: ({ state, answer, children }) =>
    printable(
      children
        ? `Sent to ${children.join(', ')}, whose status and log show the answer.`
        : answer
          ? `Answered: ${answer}`
          : state === 'sent'
            ? 'Sent. It is kept until the job has read it; the log shows the answer.'
            : 'Delivered.',
    ),
});

export const jobControl = defineOperation({
  name: 'job_control',
  routing: { toJob: 'if_there', copies: 'none' },
  toolset: 'jobs',
  effect: 'destroy',
  description:
    'pause: hold after the present step. resume: go on, which also confirms a blocked step. retry: run a step with an unknown outcome again. cancel: kill the present command and clean up. takeover: hold it and act yourself, with its job_id on vm_* calls, until give_back.',
  input: z
    .strictObject({
      job_id: jobId,
      action: z.enum(['pause', 'resume', 'retry', 'cancel', 'takeover', 'give_back']),
      question_id: text.optional().describe('resume, retry: from the status'),
      budget: budgetSchema.optional().describe("resume: the pilot's new limits"),
    })
    .refine(({ action, budget }) => action === 'resume' || !budget, {
      path: ['budget'],
      message: 'goes only with resume.',
    })
    .refine(({ action, question_id }) => isAnswer(action) || !question_id, {
      path: ['question_id'],
      message: 'goes only with resume or retry.',
    }),
  handle: (request, call) => control(call, request),
  format: formatControlled,
});

async function steer(
  call: Call,
  job_id: string,
  message: string,
): Promise<{ message_id: string; state: SteeringState['state']; answer?: string }> {
  const watcher = new JobWatcher(call, job_id);
  const spec = readSpec(watcher.folder);
  if (watcher.summary.pilot.inbox.length >= UNREAD_LIMIT && !watcher.summary.ending)
    throw badInput(`The pilot of ${job_id} has ${UNREAD_LIMIT} unread messages. Wait until it has read them.`);
  // Someone may paste a secret, and a message goes into Temporal's history.
  const masked = spec ? new SecretValues(call.session.home, spec).masker.text(message) : message;
  const id = randomUUID();
  await send(call, watcher, { type: 'steer', id, job: job_id, actor: call.session.actor, text: masked });
  const find = (): SteeringState | undefined => watcher.summary.steering.find((known) => known.id === id);
  // With no pilot to read it, the engine's own answer is the very next event.
  const isAnswerDue = (): boolean => find()?.state === 'delivered' && !watcher.summary.pilot.step?.flying;
  await pollUntil(() => !isAnswerDue(), { forMs: Math.min(RECEIPT_MS, call.deadline - Date.now()), firstPauseMs: 5 });
  const steering = find();
  return { message_id: id, state: steering?.state ?? 'sent', answer: steering?.answer };
}

async function control(call: Call, request: ControlRequest): Promise<Controlled> {
  const { job_id, action, question_id: named } = request;
  const watcher = new JobWatcher(call, job_id);
  const before = await watcher.status();
  if (action === 'cancel' && before.phase === 'finished') return before;
  const child = childToControl(before, action, ['pausing', 'paused'].includes(watcher.summary.phase), named);
  if (child !== undefined) {
    await requireMayDirect(call, job_id);
    requireMeant(call.session, job_id, child, action, named);
    const { answered } = await control(call, { ...request, job_id: child.job_id, question_id: child.question_id });
    return { ...(await watcher.status()), answered };
  }
  const asks = before.status === 'BLOCKED' && (named !== undefined || blockedAmong(before.children).length === 0);
  if (isAnswer(action) && (asks || named !== undefined)) requireMeant(call.session, job_id, before, action, named);
  const { last } = watcher.summary;
  const canRetry = last ? last.outcome.status === 'unknown' : before.blocked_by?.startsWith(PREFLIGHT);
  if (action === 'retry' && (before.status !== 'BLOCKED' || !canRetry)) {
    throw badInput(
      `Job ${job_id} is not blocked on a step with an unknown outcome, nor at the preflight, so there is nothing to retry.`,
    );
  }
  if (action === 'give_back' && before.phase !== 'finished' && before.taken_over_by === undefined)
    throw badInput(`Nobody has taken job ${job_id} over, so there is nothing to give back.`);
  const site = readSpec(watcher.folder)?.site.pilot;
  if (action === 'resume' && asks) confirmOnResume(call.session, watcher, before.blocked_by);
  const renewal = { written: request.budget, isBlocked: asks };
  const question_id = asks ? before.question_id : null;
  const receipt = await send(call, watcher, {
    budget: action === 'resume' ? budgetOnResume(watcher.summary.pilot, site, renewal) : undefined,
    type: 'control',
    id: randomUUID(),
    job: job_id,
    actor: call.session.actor,
    control: action,
    question_id: isAnswer(action) ? question_id : undefined,
  });
  const after = await watcher.status();
  if (receipt?.type === 'call.refused') throw lateAnswer(call.session, after, action, question_id ?? undefined);
  if (!isAnswer(action) || !question_id) return after;
  return { ...after, answered: { question_id, question: before.blocked_by ?? '', received: receipt !== undefined } };
}

function formatControlled({ answered, ...status }: Controlled): string {
  if (!answered) return formatStatus(status);
  const pending = answered.received ? '' : ' (sent; it counts only if that question still stands)';
  return `${formatStatus(status)}\nANSWERED: ${answered.question_id}${pending}: ${oneLine(printable(answered.question))}`;
}

/** Waits a moment for the job to record the message, so that the status which follows already shows its effect. */
export async function send(call: Call, watcher: JobWatcher, message: JobMessage): Promise<JobEvent | undefined> {
  const { cursor } = watcher;
  await post(call, watcher, message);
  const receipt = async (): Promise<JobEvent | undefined> => {
    await watcher.refresh();
    return [...readEvents(watcher.folder, cursor)].find(({ id }) => id === `message/${message.id}`);
  };
  const forMs = Math.min(RECEIPT_MS, call.deadline - Date.now());
  return pollUntil(receipt, { forMs, firstPauseMs: 10, longestPauseMs: 50 });
}

export async function post(call: Call, watcher: JobWatcher, message: JobMessage): Promise<void> {
  const { session, deadline } = call;
  await requireMayDirect(call, watcher.job);
  const wasDown = session.engine.pids.supervisor === null;
  if (watcher.summary.ending || !(await (await session.engine.connect(deadline)).send(message))) {
    const { status } = await watcher.status();
    throw badInput(`Job ${watcher.job} has already ended (${status}), so it takes no more messages. Start a new job.`);
  }
  if (wasDown) await session.engine.awaitWorker(Math.min(deadline, Date.now() + 3 * RECEIPT_MS)).catch(() => undefined);
}
