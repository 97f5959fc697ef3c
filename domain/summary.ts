// A job's present state, folded from its events. It stays small however long the job is.
import type { CheckResult } from './check.js';
import { outputPath, type BodyOf, type Channel, type JobEvent } from './event.js';
import { emptyFailures, foldFailures, isCleanUp, type FailureLog } from './failure.js';
import { foldRegister, type Entry } from './inspector/register.js';
import { foldTrail, type Trail } from './inspector/trail.js';
import type { JobEnding, Phase, StepOutcome } from './job.js';
import { foldChild, type ChildEntry } from './mission/children.js';
import { describeDelivery } from './notification.js';
import { emptyLog, foldPilot, type PilotLog } from './pilot/log.js';
import { stepLabel } from './plan/plan.js';
import { ENGINE, isHealing } from './replay/healing.js';
import { isMainStep } from './steps-done.js';
import { clip } from './text.js';
import { foldUnattended, type UnattendedLog } from './unattended/records.js';
import { nameAlarm } from './watchdog/alarms.js';
import { emptyWatch, foldWatch, type WatchLog } from './watchdog/log.js';

/** Raised whenever the shape changes, so that summaries cached by another release are folded again. */
export const SUMMARY_FORMAT = 7;
const KEPT = { checks: 500, issues: 20, steering: 10 };

export interface OpenCommand extends BodyOf<'command.prepared'> {
  output: Record<Channel, { end: number; read: number }>;
}

export interface SteeringState {
  id: string;
  text: string;
  state: 'sent' | 'delivered' | 'answered';
  answer?: string;
}

export interface Summary {
  started?: BodyOf<'job.started'> & { at: string };
  phase: Phase;
  blocked_by?: string;
  question_id?: string;
  /** What it last waited for before its first step, other than a machine of its own host. */
  waiting?: string;
  current?: { op: string; path: string; title: string; since: string; note?: string };
  last?: { path: string; title: string; outcome: StepOutcome; is_passed_over?: true };
  /** The main steps that succeeded, were healed, or that a person resumed past. */
  steps_done: number;
  pilot_actions: number;
  failures: FailureLog;
  /** Every failed check, and the first passed ones, up to a limit. */
  checks: CheckResult[];
  issues: string[];
  steering: SteeringState[];
  open_commands: Record<string, OpenCommand>;
  /** The newest file of output, relative to the black box. */
  output?: string;
  ending?: JobEnding & { at: string; last_good_run?: string };
  pilot: PilotLog;
  /** The paths of the checks that have judged a pilot's claim. A later result replaces an earlier one. */
  judged: string[];
  watch: WatchLog;
  register: Entry[];
  trail: Trail;
  unattended: UnattendedLog;
  children?: ChildEntry[];
  /** The steps that a model has healed, and whether a diff of the plan came of it. */
  healed?: { steps: string[]; has_diff: boolean };
}

export function emptySummary(): Summary {
  return {
    phase: 'queued',
    steps_done: 0,
    pilot_actions: 0,
    failures: emptyFailures(),
    checks: [],
    issues: [],
    steering: [],
    open_commands: {},
    pilot: emptyLog(),
    judged: [],
    watch: emptyWatch(),
    register: [],
    unattended: {},
    trail: { turns: [], frames: [] },
  };
}

export { outputPath };

export function fold(summary: Summary, event: JobEvent): void {
  foldFailures(summary.failures, event, summary.watch.steps);
  foldRegister(summary.register, event, summary);
  foldWatch(summary.watch, event);
  foldTrail(summary.trail, event);
  foldPilot(summary.pilot, event);
  foldChild(summary, event);
  switch (event.type) {
    case 'job.started':
      summary.started = event;
      break;
    case 'job.phase':
      Object.assign(summary, { phase: event.phase, blocked_by: event.blocked_by, question_id: event.question_id });
      break;
    case 'job.control':
      if (event.control === 'resume') passOver(summary);
      break;
    case 'job.ended':
      Object.assign(summary, { phase: 'finished', blocked_by: undefined, current: undefined });
      summary.ending = { status: event.status, outcome: event.outcome, verified: event.verified, at: event.at };
      if (event.last_good_run !== undefined) summary.ending.last_good_run = event.last_good_run;
      for (const steering of summary.steering.filter(({ state }) => state === 'sent'))
        steering.answer = 'The job ended before its pilot read this.';
      break;
    case 'step.started':
      // The next step can be on the record before the resume that led to it.
      if (event.by === undefined && event.path !== summary.last?.path && !isCleanUp(event.path)) passOver(summary);
      summary.current = { op: event.op, path: event.path, title: event.title, since: event.at };
      if (summary.phase === 'queued') summary.phase = 'running';
      // What an attached pilot does next is its answer.
      for (const steering of event.call && !summary.pilot.taken_over_by ? summary.steering : [])
        if (steering.state === 'delivered')
          Object.assign(steering, { state: 'answered', answer: event.intent ?? event.title });
      break;
    case 'step.ended':
      foldOutcome(summary, event);
      break;
    case 'step.healed':
      summary.steps_done++;
      summary.healed = { steps: [...(summary.healed?.steps ?? []), event.path], has_diff: event.diff !== '' };
      summary.issues = summary.issues.map((issue) =>
        issue.startsWith(`${stepLabel(event.path)} (`) ? `Healed: ${issue}` : issue,
      );
      break;
    case 'note':
      if (summary.current && summary.current.op === event.op) summary.current.note = event.text;
      if (event.waiting) summary.waiting = event.text;
      if (event.issue) keep(summary.issues, event.text, KEPT.issues);
      break;
    case 'steering':
      foldSteering(summary, event);
      break;
    case 'pilot.read':
      for (const steering of summary.steering)
        if (steering.state === 'sent' && event.read.includes(`message/${steering.id}`)) steering.state = 'delivered';
      break;
    case 'watchdog.alarm':
      if (event.stage !== 'nudged' && !summary.issues.includes(nameAlarm(event)))
        keep(summary.issues, nameAlarm(event), KEPT.issues);
      break;
    case 'notification':
      if (event.state !== 'delivered') keep(summary.issues, describeDelivery(event), KEPT.issues);
      break;
    case 'signal.dropped':
      keep(summary.issues, `A message was dropped: ${event.reason}`, KEPT.issues);
      break;
    case 'command.prepared':
      summary.open_commands[event.command] = {
        ...event,
        output: { stdout: { end: 0, read: 0 }, stderr: { end: 0, read: 0 } },
      };
      break;
    case 'command.output': {
      const open = summary.open_commands[event.command];
      if (open) open.output[event.channel] = { end: event.end, read: event.read };
      summary.output = outputPath(event.command, event.channel);
      break;
    }
    case 'command.ended':
      delete summary.open_commands[event.command];
      break;
    default:
      break;
  }
  foldUnattended(summary, event);
}

function foldOutcome(summary: Summary, { path, title, outcome, by }: BodyOf<'step.ended'>): void {
  const { step } = summary.pilot;
  summary.current = step?.flying ? { op: step.op, path: step.path, title: step.title, since: step.since } : undefined;
  if (step?.flying && by !== undefined && by !== ENGINE && !path.startsWith('manual.')) summary.pilot_actions++;
  // A pilot tries things. Those that fail are its own to deal with, and are no issues of the job.
  if (by !== undefined || (isHealing(path) && outcome.status === 'ok')) return;
  if (outcome.check && step?.flying) forgetJudgement(summary, path, outcome.check.name);
  summary.last = { path, title, outcome };
  if (outcome.status === 'ok' && isMainStep(path)) summary.steps_done++;
  if (outcome.status === 'failed' || outcome.status === 'unknown') {
    keep(summary.issues, clip(`${stepLabel(path)} (${title}): ${outcome.summary}`, 800), KEPT.issues);
  }
  if (!outcome.check) return;
  summary.checks.push(outcome.check);
  if (summary.checks.length > KEPT.checks)
    summary.checks.splice(
      summary.checks.findLastIndex((check) => check.passed),
      1,
    );
}

function passOver(summary: Summary): void {
  const { last } = summary;
  if (last?.outcome.status !== 'unknown' || last.outcome.check || last.is_passed_over) return;
  last.is_passed_over = true;
  if (isMainStep(last.path)) summary.steps_done++;
}

function forgetJudgement(summary: Summary, path: string, name: string): void {
  if (!summary.judged.includes(path)) return void summary.judged.push(path);
  const earlier = summary.checks.findIndex((check) => check.name === name);
  if (earlier < 0) return;
  const [forgotten] = summary.checks.splice(earlier, 1);
  summary.issues = summary.issues.filter((issue) => !issue.startsWith(`${stepLabel(path)} (`));
  if (forgotten?.passed && isMainStep(path)) summary.steps_done--;
}

function foldSteering(summary: Summary, { message, state, text }: BodyOf<'steering'>): void {
  const steering = summary.steering.find(({ id }) => id === message);
  if (steering) Object.assign(steering, { state }, state === 'answered' && { answer: clip(text, 300) });
  else if (state === 'sent' || (state === 'delivered' && !summary.pilot.step?.flying))
    keep(summary.steering, { id: message, text: clip(text, 300), state }, KEPT.steering);
}

function keep<Item>(list: Item[], item: Item, limit: number): void {
  if (list.push(item) > limit) list.shift();
}
