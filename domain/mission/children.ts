// A job's children: what each is started with, and what its parent records of it.
import type { CheckResult } from '../check.js';
import type { JobEvent } from '../event.js';
import type { RecordedIssue } from '../inspector/issues.js';
import type { JobEnding, JobSpec } from '../job.js';
import { allSteps, type Branch, type Crew, type Plan, type Step } from '../plan/plan.js';
import type { Summary } from '../summary.js';
import { clip } from '../text.js';

export type ChildEvent =
  | { type: 'child.started'; op: string; child: string; name: string; role: Crew }
  /** `heads` ties the child's own chain into its parent's. */
  | ({
      type: 'child.ended';
      op: string;
      child: string;
      name: string;
      checks: CheckResult[];
      issues: string[];
      register?: Omit<RecordedIssue, 'evidence'>[];
      heads: Record<string, string>;
    } & JobEnding);

export interface ChildEntry {
  job_id: string;
  name: string;
  role: Crew;
  ending?: Pick<JobEnding, 'status' | 'outcome'>;
}

/** What a parent lends: the fencing tokens of its root's leases, and the saved values that the child refers to. */
export interface Loan {
  tokens: Record<string, number>;
  saved: Record<string, string>;
}

const GRACE_MS = 60_000;

/** A child has only the machines that its branch names. */
export function childSpec(parent: JobSpec, step: Step, branch: Branch, id: string, now: number): JobSpec {
  // Its parent stops it before this. Clean-up runs after the parent's deadline, for as long as its step may.
  const latest = Math.max(parent.plan.deadline_ms, (step.timeout_ms ?? 0) + GRACE_MS);
  const { role, machines: names, deadline_ms = latest, vars, ...own } = branch;
  const machines = Object.entries(parent.site.machines).filter(([name]) => names?.includes(name) ?? true);
  return {
    ...parent,
    ...{ id, role, parent: parent.id, forked_from: null, created_at: now, expires_at: undefined, schedule: undefined },
    rewind: undefined,
    plan: { ...parent.plan, fail_fast: undefined, ...own, deadline_ms, vars: { ...parent.plan.vars, ...vars } },
    site: { ...parent.site, machines: Object.fromEntries(machines) },
  };
}

/** What a child hands back: the values that its plan saves, without those that it was only lent. */
export function ownSaved(plan: Plan, saved: Record<string, string>): Record<string, string> {
  const names = allSteps(plan).flatMap(({ action }) => ('save' in action ? (action.save ?? []) : []));
  return Object.fromEntries(Object.entries(saved).filter(([name]) => names.includes(name)));
}

const KEPT = { checks: 500, issues: 20 };

export function foldChild(summary: Summary, event: JobEvent): void {
  if (event.type === 'child.started')
    (summary.children ??= []).push({ job_id: event.child, name: event.name, role: event.role });
  if (event.type !== 'child.ended') return;
  const entry = summary.children?.find(({ job_id }) => job_id === event.child);
  if (entry) entry.ending = { status: event.status, outcome: clip(event.outcome, 300) };
  summary.checks = failedFirst([...summary.checks, ...event.checks], KEPT.checks);
  summary.issues = [...summary.issues, ...event.issues].slice(-KEPT.issues);
}

/** All of them in their order, or else as many as fit, beginning with those that failed. */
export function failedFirst(checks: CheckResult[], limit: number): CheckResult[] {
  return checks.length <= limit
    ? checks
    : checks.toSorted((a, b) => Number(a.passed) - Number(b.passed)).slice(0, limit);
}

export function describeChildEvent(event: JobEvent): string | undefined {
  if (event.type === 'child.started') return `  ${event.name}: started as job ${event.child}`;
  return event.type === 'child.ended' ? `  ${event.name}: ${event.status}. ${event.outcome}` : undefined;
}
