import type { JobState, Phase } from '../job/job.js';
import type { ChildEntry } from './records.js';

export interface ChildStatus extends Omit<ChildEntry, 'ending'> {
  status: JobState;
  phase: Phase;
  outcome: string;
  blocked_by?: string;
  question_id?: string;
  children?: ChildStatus[];
}

export function formatChildren(children: ChildStatus[] = [], above = ''): string[] {
  return children.flatMap(({ job_id, name, role, status, outcome, children: below }) => [
    `${status}: ${above}${name} (${role} job ${job_id})${status === 'SUCCESS' ? '' : ` ${outcome}`}`,
    ...formatChildren(below, `${above}${name} / `),
  ]);
}
