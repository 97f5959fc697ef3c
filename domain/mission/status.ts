// The children's part of a job's status. A job that waits for its children stands as they do.
import { controlCall } from '../job/control-call.js';
import type { JobStatus } from '../job/status.js';
import type { Audience } from '../settings/access.js';
import { clip } from '../text/format.js';
import type { ChildStatus } from './child-status.js';
import type { ChildEntry } from './records.js';

// A reply must fit an agent's context. Those that succeeded are left out first.
const CHILDREN_SHOWN = 50;

/** `live` has the status of each child whose end its parent has not recorded, once that child has begun. */
export function withChildren(
  own: JobStatus,
  entries: ChildEntry[],
  live: Map<string, JobStatus>,
  audience: Audience,
): JobStatus {
  const all = entries.map((entry) => rowOf(entry, live.get(entry.job_id), own));
  const rank = ({ status }: ChildStatus): number => Number(status === 'SUCCESS');
  const children =
    all.length > CHILDREN_SHOWN ? all.toSorted((a, b) => rank(a) - rank(b)).slice(0, CHILDREN_SHOWN) : all;
  const status = { ...own, children };
  if (own.status !== 'IN_PROGRESS' || own.phase === 'waiting_for_worker') return status;
  const blocked = blockedAmong(all);
  const [first] = blocked;
  if (first) {
    const blocked_by = blocked.map(({ name, job_id, blocked_by: why }) => `${name} (job ${job_id}): ${why}`).join(' ');
    const resume = controlCall(audience, 'resume', first.job_id, first.question_id);
    const advice = blocked.length === 1 ? deepest(live, first) : undefined;
    const next = advice ?? `Answer each blocked child by its own question, as in: ${resume}`;
    const question_id = blocked.length === 1 ? first.question_id : undefined;
    return { ...status, status: 'BLOCKED', phase: 'blocked', blocked_by: clip(blocked_by, 2000), question_id, next };
  }
  const running = all.filter(({ phase }) => phase !== 'finished');
  const isHeld = own.phase === 'pausing' && running.every(({ phase }) => phase === 'paused');
  if (!isHeld) return status;
  return { ...status, phase: 'paused', outcome: own.outcome.replace('It pauses when this step ends.', 'Paused.') };
}

/** The jobs that ask a question themselves, and not those that only wait for one that does. */
export function blockedAmong(children: ChildStatus[] = []): ChildStatus[] {
  return children.flatMap((child) => {
    const below = blockedAmong(child.children);
    return below.length > 0 ? below : child.status === 'BLOCKED' ? [child] : [];
  });
}

export function runningAmong(children: ChildStatus[] = []): ChildStatus[] {
  return children.flatMap((child) => (child.phase === 'finished' ? [] : [child, ...runningAmong(child.children)]));
}

function rowOf({ ending, ...entry }: ChildEntry, live: JobStatus | undefined, parent: JobStatus): ChildStatus {
  if (ending) return { ...entry, ...ending, phase: 'finished' };
  if (live) {
    const { status, phase, outcome, blocked_by, question_id, children } = live;
    return {
      ...entry,
      status,
      phase,
      outcome: clip(outcome, 300),
      blocked_by: blocked_by ?? undefined,
      question_id,
      children,
    };
  }
  return parent.phase === 'finished'
    ? { ...entry, status: 'CANCELLED', phase: 'finished', outcome: 'It never began.' }
    : { ...entry, status: 'IN_PROGRESS', phase: 'queued', outcome: 'Not started yet.' };
}

/** What the one blocked job advises, which each parent above it has passed up. */
function deepest(live: Map<string, JobStatus>, { job_id }: ChildStatus): string | undefined {
  return (live.get(job_id) ?? [...live.values()].find(({ status }) => status === 'BLOCKED'))?.next;
}
