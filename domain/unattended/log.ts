// Folds and words the events of domain/unattended/records.ts.
import type { JobEvent } from '../job/event.js';
import type { Summary } from '../job/summary.js';
import { stepLabel } from '../plan/step-path.js';
import type { Proof } from './records.js';

const MARKS_KEPT = 20;
const PROOFS_KEPT = 50;

/** Runs after the rest of the summary has taken the event in. */
export function foldUnattended(summary: Summary, event: JobEvent): void {
  const log = summary.unattended;
  switch (event.type) {
    case 'step.ended': {
      if (event.outcome.status !== 'ok' || !event.outcome.data?.snapshot) return;
      const mark = { path: event.path, steps_done: summary.steps_done, checks: summary.checks.length };
      return void (log.marks = [...(log.marks ?? []), mark].slice(-MARKS_KEPT));
    }
    case 'job.proof': {
      const rank = ({ before }: Proof): number => Number(before === 'failed');
      const { checks } = event;
      log.proof = checks.length > PROOFS_KEPT ? checks.toSorted((a, b) => rank(a) - rank(b)) : checks;
      log.proof = log.proof.slice(0, PROOFS_KEPT);
      return void summary.issues.push(...log.proof.flatMap((proof) => doubtAbout(proof) ?? []).slice(0, 10));
    }
    case 'job.outage':
      summary.watch.running = summary.watch.running.filter((name) => !event.machines.includes(name));
      return;
    case 'job.went_back': {
      const mark = log.marks?.findLast(({ path }) => path === event.to);
      if (mark) Object.assign(summary, { steps_done: mark.steps_done, checks: summary.checks.slice(0, mark.checks) });
      return;
    }
    case 'job.retried':
      return void (log.retried_as = event.next);
    default:
  }
}

export function describeUnattendedEvent(event: JobEvent): string | undefined {
  switch (event.type) {
    case 'job.proof':
      return (
        event.checks.flatMap((proof) => doubtAbout(proof) ?? []).join('\n') || 'Every check fails before the steps.'
      );
    case 'job.outage':
      return `  ${event.text}`;
    case 'job.went_back':
      return `went back from ${stepLabel(event.from)} to the snapshot of ${stepLabel(event.to)}`;
    case 'job.retried':
      return `the fault was the infrastructure's, so the plan runs again as job ${event.next}`;
    default:
      return undefined;
  }
}

function doubtAbout({ name, before }: Proof): string | undefined {
  if (before === 'passed')
    return `The check "${name}" already passed before the steps, so it proves nothing about them.`;
  return before === 'not_tried'
    ? `The check "${name}" needs what later steps provide, so it was not tried before them.`
    : undefined;
}
