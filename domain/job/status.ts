// A job's status: what its black box says, corrected by what Temporal and the engine's records say.
import { z } from 'zod';
import { findingsOf, nameFinding, type Finding } from '../inspector/findings.js';
import { formatChildren, type ChildStatus } from '../mission/child-status.js';
import { failedFirst } from '../mission/children.js';
import { formatPilot, pilotStatusOf, type PilotStatus } from '../pilot/status.js';
import { stepLabel } from '../plan/step-path.js';
import type { Audience } from '../settings/access.js';
import { formatDuration } from '../text/duration.js';
import { oneLine, printable } from '../text/format.js';
import type { Proof } from '../unattended/records.js';
import { explainAlarm, hostDiskFull } from '../watchdog/alarms.js';
import { controlCall } from './control-call.js';
import { failureOf } from './failure.js';
import { explain, withoutQuote } from './failure-words.js';
import { TERMINATED, type JobEnding, type JobMemo, type Phase } from './job.js';
import type { Failure } from './outcome.js';
import { describeStepsDone } from './steps-done.js';
import type { Summary } from './summary.js';

/** What Temporal knows of a job. */
export interface JobDescription {
  isRunning: boolean;
  memo?: JobMemo;
  started_at: string;
  /** Why its present activity keeps failing. */
  fault?: string;
}

export const JOB_STATES = ['IN_PROGRESS', 'SUCCESS', 'FAILED', 'BLOCKED', 'CANCELLED'] as const;

export const statusSchema = z.object({
  job_id: z.string(),
  name: z.string(),
  status: z.enum(JOB_STATES),
  phase: z.custom<Phase>(),
  scope: z.string(),
  host: z.string().optional(),
  outcome: z.string(),
  failure: z.custom<Failure>().optional(),
  verified: z.boolean(),
  checks: z.array(z.object({ name: z.string(), passed: z.boolean(), expected: z.string(), actual: z.string() })),
  issues: z.array(z.string()),
  blocked_by: z.string().nullable(),
  question_id: z.string().optional(),
  step: z.object({ path: z.string(), title: z.string(), since: z.string() }).nullable(),
  steps_done: z.number(),
  steering: z.array(z.object({ id: z.string(), text: z.string(), state: z.string(), answer: z.string().optional() })),
  pilot: z.custom<PilotStatus>().optional(),
  findings: z.custom<Finding[]>().optional(),
  last_good_run: z.string().optional(),
  healed: z.array(z.string()).optional(),
  forked_from: z.string().optional(),
  parent: z.string().optional(),
  children: z.custom<ChildStatus[]>().optional(),
  taken_over_by: z.string().optional(),
  proof: z.custom<Proof[]>().optional(),
  retry_of: z.array(z.string()).optional(),
  retried_as: z.string().optional(),
  flaky: z.boolean().optional(),
  started_at: z.string().nullable(),
  ended_at: z.string().nullable(),
  detail: z.object({ black_box: z.string(), output: z.string().optional(), diff: z.string().optional() }),
  next: z.string(),
});

export type JobStatus = z.infer<typeof statusSchema>;

export interface StatusFacts {
  job: string;
  summary: Summary;
  detail: JobStatus['detail'];
  /** Absent when Temporal was not asked or did not answer; `null` when it does not know the job. */
  description?: JobDescription | null;
  engine: 'up' | 'no_worker' | 'stopped';
  /** The name of its host if that is another, and why it is not heard from. */
  host?: { name: string; absence?: string };
  /** Why a queued job does not have its machine yet. */
  waiting_for?: string;
  /** The folder that has no space left, so that the job may be unable to say so itself. */
  full_disk?: string;
  audience: Audience;
  now: number;
}

// A reply must fit an agent's context. Failed checks come first when there are more.
const CHECKS_SHOWN = 50;
const FORGOTTEN: JobEnding = {
  status: 'FAILED',
  outcome: 'Temporal no longer knows this job, so it cannot go on. Its database was lost, or this is another server.',
  verified: false,
};

export function statusOf(facts: StatusFacts): JobStatus {
  const { summary, description } = facts;
  const ending = summary.ending ?? endingOutside(description);
  const standing = heldByHost(facts) ?? (summary.started ? summary : (description?.memo ?? summary));
  const isBlocked = !ending && standing.phase === 'blocked';
  const working = standing.phase === 'running' && summary.pilot.waiting ? 'waiting_for_model' : standing.phase;
  const phase = ending ? 'finished' : facts.engine === 'up' ? working : 'waiting_for_worker';
  const current = ending ? undefined : summary.current;
  const findings = findingsOf(summary);
  const status: JobStatus = {
    job_id: facts.job,
    name: summary.started?.name ?? description?.memo?.name ?? '',
    status: ending?.status ?? (isBlocked ? 'BLOCKED' : 'IN_PROGRESS'),
    phase,
    scope: summary.started?.scope ?? description?.memo?.scope ?? '',
    host: facts.host?.name,
    outcome: ending?.outcome ?? progressOf(facts, phase),
    failure: failureOf(summary.failures),
    verified: ending?.verified ?? false,
    checks: failedFirst(summary.checks, CHECKS_SHOWN),
    issues: [
      ...summary.issues,
      ...(!ending && description?.fault ? [`The engine keeps retrying: ${description.fault}`] : []),
    ],
    blocked_by: (isBlocked && standing.blocked_by) || null,
    question_id: isBlocked ? standing.question_id : undefined,
    step: current ? { path: current.path, title: current.title, since: current.since } : null,
    steps_done: summary.steps_done,
    steering: summary.steering.map((each) => ({ ...each })),
    pilot: pilotStatusOf(summary.pilot, facts.now),
    findings: findings.length > 0 ? findings : undefined,
    last_good_run: summary.ending?.last_good_run,
    healed: summary.healed?.steps,
    forked_from: summary.started?.forked_from,
    parent: summary.started?.parent,
    proof: summary.unattended.proof,
    retry_of: summary.started?.retry_of,
    retried_as: summary.unattended.retried_as,
    flaky: (ending?.status === 'SUCCESS' && summary.started?.retry_of !== undefined) || undefined,
    taken_over_by: ending ? undefined : summary.pilot.taken_over_by,
    started_at: summary.started?.at ?? description?.started_at ?? null,
    ended_at: summary.ending?.at ?? null,
    detail: facts.detail,
    next: '',
  };
  return { ...status, next: nextOf(status, facts) };
}

export function isSettled({ status }: Pick<JobStatus, 'status'>): boolean {
  return status !== 'IN_PROGRESS';
}

export function formatStatus(status: JobStatus): string {
  const state =
    status.status === 'IN_PROGRESS' ? `${status.status} (${status.phase.replaceAll('_', ' ')})` : status.status;
  const [outcome, transcript] = explain(status.outcome, status.failure);
  const told = transcript.some((line) => line.startsWith('|')) ? status.failure?.lines : [];
  const once = (text: string): string => withoutQuote(text, told, '(above)');
  const rows: [string, string[]][] = [
    ['JOB_ID', [status.job_id]],
    ['STATUS', [state]],
    [
      'SCOPE',
      [
        status.scope,
        ...(status.parent ? [`A child of job ${status.parent}.`] : []),
        ...(status.forked_from ? [`Rewound from job ${status.forked_from}.`] : []),
      ],
    ],
    [
      'OUTCOME',
      [
        outcome,
        ...transcript,
        ...(status.findings
          ? [`Found: ${status.findings.map((each) => nameFinding(each, status.last_good_run)).join(', ')}.`]
          : []),
        ...formatChildren(status.children).map(once),
        ...status.checks.map(({ name, passed }) => `${passed ? 'passed' : 'FAILED'}: ${name}`),
        ...(status.pilot ? formatPilot(status.pilot) : []),
      ],
    ],
    ['ISSUES', status.issues.map(once)],
    ['BLOCKED_BY', status.blocked_by === null ? [] : [status.blocked_by]],
    ['DETAIL', Object.values(status.detail)],
    ['NEXT', [status.next]],
  ];
  // Each value is kept to one indented line, so that a guest's text cannot pass for a row of its own.
  const format = (lines: string[]): string => lines.map((line) => oneLine(printable(line))).join('\n  ') || 'none';
  return rows.map(([label, lines]) => `${label}: ${format(lines)}`).join('\n');
}

function heldByHost({
  summary,
  full_disk,
}: StatusFacts): Pick<Summary, 'phase' | 'blocked_by' | 'question_id'> | undefined {
  const alarm = summary.watch.alarms.find(({ cause }) => cause === 'host_disk_full');
  const finding = alarm ?? (full_disk === undefined ? undefined : hostDiskFull(full_disk));
  return finding && { phase: 'blocked', blocked_by: explainAlarm(finding) };
}

function endingOutside(description: StatusFacts['description']): JobEnding | undefined {
  if (description === null) return FORGOTTEN;
  return description && !description.isRunning ? (description.memo?.ending ?? TERMINATED) : undefined;
}

function progressOf({ summary, waiting_for, engine, host, now }: StatusFacts, phase: Phase): string {
  const { current, started, pilot } = summary;
  const done = started ? `${describeStepsDone(summary)}.` : 'Not started yet.';
  const at =
    current &&
    `At ${stepLabel(current.path)} (${current.title}) for ${formatDuration(Math.max(0, now - Date.parse(current.since)))}.`;
  const leads: Partial<Record<Phase, string>> = {
    queued: waiting_for ?? summary.waiting,
    pausing: 'It pauses when this step ends.',
    paused: pilot.taken_over_by ? `Taken over by ${pilot.taken_over_by}.` : 'Paused.',
    waiting_for_model: `Waiting for the model: ${pilot.waiting?.reason} The next try is at ${pilot.waiting?.until}.`,
    blocked: 'Waiting for a decision.',
    waiting_for_worker: host?.absence
      ? `${host.absence} The job goes on when it is back, and a command in the guest does meanwhile.`
      : `${engine === 'stopped' ? 'The engine is down' : 'The worker is starting'}; a command in the guest goes on meanwhile.`,
  };
  const intent = pilot.step?.flying && pilot.intent && `The pilot's intent: ${pilot.intent}`;
  return [leads[phase], done, at, current?.note, intent].filter(Boolean).join(' ');
}

function nextOf({ job_id, status, phase, question_id }: JobStatus, facts: StatusFacts): string {
  const { audience, engine, summary } = facts;
  const control = (verb: string): string => controlCall(audience, verb, job_id, question_id);
  const steer = audience === 'person' ? `checkride steer ${job_id} TEXT` : 'job_steer';
  if (status === 'SUCCESS' && facts.detail.diff)
    return `Review the diff that healing proposes for the plan: ${facts.detail.diff}`;
  if (status === 'SUCCESS') return 'Nothing to do.';
  const { retried_as } = summary.unattended;
  if (retried_as !== undefined)
    return `Follow the next attempt: ${audience === 'person' ? `checkride wait ${retried_as}` : `job_status {job_id: "${retried_as}"}`}`;
  if (phase === 'finished')
    return `Read what happened: ${audience === 'person' ? `checkride logs ${job_id}` : 'job_logs'}`;
  if (heldByHost(facts)) return 'Free space on the host. The job then goes on by itself.';
  const { step, taken_over_by, attempts_left, failures } = summary.pilot;
  if (taken_over_by)
    return `Act with vm_* calls that bear this job_id. Then: ${control(audience === 'person' ? 'give-back' : 'give_back')}`;
  if (status === 'BLOCKED' && summary.watch.alarms.some(({ stage }) => stage === 'blocked')) {
    const look = audience === 'person' ? `checkride inspect ${job_id}` : 'job_inspect';
    const help = step?.flying ? `to tell the pilot something: ${steer}` : `to act yourself: ${control('takeover')}`;
    return `To look: ${look}; ${help}; to let it go on: ${control('resume')}; to give up: ${control('cancel')}`;
  }
  if (step?.flying && step.attached && engine !== 'stopped' && phase !== 'paused') {
    if (status === 'BLOCKED') return `To pick it up: job_open {job_id}; to give up: ${control('cancel')}`;
    return `${failures ? `Checks failed; attempts left: ${attempts_left}. ` : ''}Its pilot acts with vm_* calls that bear job_id and intent, and then calls job_finish.`;
  }
  if (status === 'BLOCKED' && step?.flying)
    return `To go on: ${control('resume')}; to tell the pilot something: ${steer}; to give up: ${control('cancel')}`;
  if (status === 'BLOCKED') {
    const retry = summary.last?.outcome.status === 'unknown' ? `; to run the step again: ${control('retry')}` : '';
    return `To go ahead: ${control('resume')}${retry}; to give up: ${control('cancel')}`;
  }
  if (engine === 'stopped') return 'Start the engine: checkride up';
  if (phase === 'paused' || phase === 'pausing') return `To go on: ${control('resume')}`;
  return audience === 'person' ? `checkride wait ${job_id}` : 'Do other work, then call job_status with wait_seconds.';
}
