// A job's present state, folded from its events. It stays small however long the job is.
import type { CheckResult } from './check.js';
import type { BodyOf, Channel, JobEvent } from './event.js';
import type { JobEnding, Phase, StepOutcome } from './job.js';
import { stepLabel } from './plan/plan.js';
import { clip } from './text.js';

/** Raised whenever the shape changes, so that summaries cached by another release are folded again. */
export const SUMMARY_FORMAT = 1;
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
  current?: { op: string; path: string; title: string; since: string; note?: string };
  last?: { path: string; title: string; outcome: StepOutcome };
  steps_done: number;
  /** Every failed check, and the first passed ones, up to a limit. */
  checks: CheckResult[];
  issues: string[];
  steering: SteeringState[];
  open_commands: Record<string, OpenCommand>;
  /** The newest file of output, relative to the black box. */
  output?: string;
  ending?: JobEnding & { at: string };
}

export function emptySummary(): Summary {
  return { phase: 'queued', steps_done: 0, checks: [], issues: [], steering: [], open_commands: {} };
}

export function outputPath(command: string, channel: Channel): string {
  return `output/${command}.${channel}`;
}

export function fold(summary: Summary, event: JobEvent): void {
  switch (event.type) {
    case 'job.started':
      summary.started = event;
      break;
    case 'job.phase':
      Object.assign(summary, { phase: event.phase, blocked_by: event.blocked_by });
      break;
    case 'job.ended':
      Object.assign(summary, { phase: 'finished', blocked_by: undefined, current: undefined });
      summary.ending = { status: event.status, outcome: event.outcome, verified: event.verified, at: event.at };
      break;
    case 'step.started':
      summary.current = { op: event.op, path: event.path, title: event.title, since: event.at };
      if (summary.phase === 'queued') summary.phase = 'running';
      break;
    case 'step.ended':
      foldOutcome(summary, event);
      break;
    case 'note':
      if (summary.current && summary.current.op === event.op) summary.current.note = event.text;
      if (event.issue) keep(summary.issues, event.text, KEPT.issues);
      break;
    case 'steering':
      foldSteering(summary, event);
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
}

function foldOutcome(summary: Summary, { path, title, outcome }: BodyOf<'step.ended'>): void {
  summary.current = undefined;
  summary.last = { path, title, outcome };
  if (outcome.status === 'ok' || outcome.status === 'failed') summary.steps_done++;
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

function foldSteering(summary: Summary, { message, state, text }: BodyOf<'steering'>): void {
  if (state === 'delivered')
    return keep(summary.steering, { id: message, text: clip(text, 300), state }, KEPT.steering);
  const steering = summary.steering.find(({ id }) => id === message);
  if (steering) Object.assign(steering, { state, answer: clip(text, 300) });
}

function keep<Item>(list: Item[], item: Item, limit: number): void {
  if (list.push(item) > limit) list.shift();
}
