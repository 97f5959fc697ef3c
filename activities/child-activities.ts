import { descendantsOf } from '../blackbox/family.js';
import { openIssues } from '../domain/inspector/register.js';
import { TERMINATED, type JobEnding } from '../domain/job.js';
import { failedFirst } from '../domain/mission/children.js';
import { emptySummary } from '../domain/summary.js';
import type { Home } from '../host/home.js';
import type { JobRuntime, JobRuntimes } from './job-runtime.js';

interface ClosedChild {
  job: string;
  op: string;
  child: string;
  name: string;
  /** It is one of several, so its checks and issues bear its name. */
  isNamed: boolean;
}

export interface ChildActivities {
  /** For a child whose workflow has closed: puts its ending into its parent's black box, and returns it. */
  closeChild: (closed: ClosedChild) => Promise<JobEnding>;
}

const CHECKS_COPIED = 100;

/** `abandon` kills what a job that was terminated left running, as far as it can. */
export function createChildActivities(
  home: Home,
  jobs: JobRuntimes,
  abandon: (job: string) => Promise<void>,
): ChildActivities {
  return {
    closeChild: async ({ job, op, child, name, isNamed }) => {
      const read = (): Promise<Pick<JobRuntime['recorder'], 'summary' | 'heads'>> =>
        jobs.exists(child)
          ? jobs.use(child, ({ recorder: { summary, heads } }) => Promise.resolve({ summary, heads }))
          : Promise.resolve({ summary: emptySummary(), heads: {} });
      if (!(await read()).summary.ending)
        for (const each of [...descendantsOf(home.jobFolder(child)), child]) await abandon(each);
      const { summary, heads } = await read();
      const { status, outcome, verified } = summary.ending ?? TERMINATED;
      const label = isNamed ? `${name}: ` : '';
      const checks = failedFirst(summary.checks, CHECKS_COPIED).map((check) => ({
        ...check,
        name: label + check.name,
      }));
      const issues = summary.issues.map((issue) => label + issue);
      const event = { type: 'child.ended', op, child, name, status, outcome, verified, checks, issues, heads } as const;
      await jobs.use(job, ({ recorder }) =>
        recorder.commit(`child/${child}/ended`, { ...event, register: openIssues(summary.register) }),
      );
      return { status, outcome, verified };
    },
  };
}
