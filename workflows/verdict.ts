// The words and the verdict with which a job ends.
import { formatDuration } from '../domain/duration.js';
import type { JobEnding, StepOutcome, StopReason } from '../domain/job.js';
import { countChecks, stepLabel, type Plan, type Step } from '../domain/plan/plan.js';
import { clip, plural } from '../domain/text.js';

export function failed(outcome: string): JobEnding {
  return { status: 'FAILED', outcome: clip(outcome, 1000), verified: false };
}

export function stepFailed(step: Step, outcome: StepOutcome): JobEnding {
  return failed(`Failed at ${nameOf(step)}. ${outcome.summary}`);
}

export function checksFailed(plan: Plan, count: number, first: JobEnding): JobEnding {
  return failed(
    `${count} of ${plural(countChecks(plan), 'check')} failed. ${first.outcome.replace(/^Failed at/, 'The first was')}`,
  );
}

/** `step` is absent for a job that never had its machines. */
export function stopped(plan: Plan, reason: StopReason, step?: Step): JobEnding {
  const place = step ? `at ${nameOf(step)}` : 'while it waited for its machine';
  if (reason !== 'deadline') return { status: 'CANCELLED', outcome: `Cancelled ${place}.`, verified: false };
  return failed(
    `The deadline of ${formatDuration(plan.deadline_ms)} passed ${place}. If the job only needs longer, raise "deadline".`,
  );
}

export function succeeded(plan: Plan): JobEnding {
  const checks = countChecks({ ...plan, finally: plan.finally.filter((step) => step.when !== 'failed') });
  const steps = plural(plan.steps.filter((step) => step.action.kind !== 'check').length, 'step');
  const outcome =
    checks > 0
      ? `${steps} done and ${plural(checks, 'check')} passed.`
      : `${steps} done. Nothing is verified: the plan has no checks.`;
  return { status: 'SUCCESS', outcome, verified: checks > 0 };
}

export function nameOf(step: Step): string {
  return `${stepLabel(step.path)} (${step.title})`;
}
