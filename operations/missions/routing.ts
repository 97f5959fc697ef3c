// A mission is directed by its root's id. What is meant for one of its children is passed down to that child.
import { readSpec } from '../../blackbox/spec.js';
import { badInput } from '../../domain/errors.js';
import { isAnswer, type Control } from '../../domain/job/messages.js';
import type { JobStatus } from '../../domain/job/status.js';
import type { ChildStatus } from '../../domain/mission/child-status.js';
import { blockedAmong, runningAmong } from '../../domain/mission/status.js';
import { isGoal } from '../../domain/steps/traits.js';
import type { Session } from '../session.js';

/** The child whose question a resume or a retry answers. Throws for a control that only a child can take. */
export function childToControl(
  { job_id, children }: JobStatus,
  control: Control,
  isPaused: boolean,
  question?: string,
): ChildStatus | undefined {
  const running = runningAmong(children);
  if (control === 'takeover' && running.length > 0)
    throw badInput(`Job ${job_id} has lent its machines. Take over a child: ${listOf(running)}.`);
  if (!isAnswer(control)) return undefined;
  const blocked = blockedAmong(children);
  if (question !== undefined) return blocked.find(({ question_id }) => question_id === question);
  // Ending a mission's pause must not also confirm what one of its children asks.
  if (isPaused) return undefined;
  if (blocked.length <= 1) return blocked[0];
  throw badInput(
    `Several children of job ${job_id} are blocked, so nothing was done. Answer each by its own id: ${listOf(blocked)}.`,
  );
}

/** The running children that have a goal, and so someone to read a message. */
export function childrenToSteer({ home }: Session, { children }: JobStatus): string[] {
  return runningAmong(children)
    .map(({ job_id }) => job_id)
    .filter((job) => readSpec(home.jobFolder(job))?.plan.steps.some(({ action }) => isGoal(action)));
}

const listOf = (children: ChildStatus[]): string =>
  children.map(({ name, job_id }) => `${job_id} (${name})`).join(', ');
