// The three kinds of news that an unattended run can bring, which go to different people.
import type { Summary } from '../job/summary.js';
import { issuesThatCount } from './register.js';

const FINDINGS = {
  regression: 'A check or a command failed that passed in an earlier run of this plan.',
  drift: 'The screen is not the one that the plan was written for.',
  infrastructure: 'The host, the machine or a connection failed, which says nothing of the product.',
} as const;

export type Finding = keyof typeof FINDINGS;

/** The gravest first. Drift counts even when it was healed, since the plan still has it. */
export function findingsOf(summary: Summary): Finding[] {
  const found: Record<Finding, boolean> = {
    regression: summary.ending?.last_good_run !== undefined,
    drift: summary.register.some(({ drift }) => drift),
    infrastructure: issuesThatCount(summary).some((issue) => ['infrastructure', 'environment'].includes(issue.class)),
  };
  return (Object.keys(FINDINGS) as Finding[]).filter((finding) => found[finding]);
}

export function explainFinding(finding: Finding, lastGoodRun?: string): string {
  return FINDINGS[finding] + (finding === 'regression' && lastGoodRun ? ` That run is job ${lastGoodRun}.` : '');
}

/** A regression is never said without the run that makes it one. */
export function nameFinding(finding: Finding, lastGoodRun: string | undefined): string {
  return finding === 'regression' ? `regression (job ${lastGoodRun} passed)` : finding;
}
