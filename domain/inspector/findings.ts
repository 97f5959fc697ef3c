// The three kinds of news that an unattended run can bring, which go to different people.
import type { RecordedIssue } from './issues.js';

export const FINDINGS = {
  regression: 'A check or a command failed: the product no longer does what it did.',
  drift: 'The screen is not the one that the plan was written for.',
  infrastructure: 'The host, the machine or a connection failed, which says nothing of the product.',
} as const;

export type Finding = keyof typeof FINDINGS;

export function findingOf({
  class: owner,
  cause,
  drift,
}: Pick<RecordedIssue, 'class' | 'cause' | 'drift'>): Finding | undefined {
  if (drift) return 'drift';
  if (owner === 'infrastructure' || owner === 'environment') return 'infrastructure';
  return cause === 'check_failed' || cause === 'command_failed' ? 'regression' : undefined;
}

/** The gravest first. Drift counts even when it was healed, since the plan still has it. */
export function findingsOf(issues: RecordedIssue[]): Finding[] {
  const found = issues.filter(({ resolved, drift }) => !resolved || drift).map(findingOf);
  return (Object.keys(FINDINGS) as Finding[]).filter((finding) => found.includes(finding));
}
