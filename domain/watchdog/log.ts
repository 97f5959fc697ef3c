// What the watchdog knows of a job, folded from its events, so that a new worker knows the same.
import { outputPath, type EventOf, type JobEvent } from '../job/event.js';
import { stepOriginOf } from '../plan/step-path.js';
import { ENGINE } from '../replay/healing.js';
import type { ActionKind } from '../steps/index.js';
import type { MoveKind } from '../steps/trait-types.js';
import { isGoal, mayStopIt, needsItRunning, traitOf } from '../steps/traits.js';
import { clip } from '../text/format.js';
import { subjectOf, type Alarm } from './alarms.js';
import { digest, MOVES_KEPT, resultOf, type PilotMove } from './loops.js';

export interface OpenStep {
  path: string;
  title: string;
  kind: ActionKind;
  machine?: string;
  /** Its newest frame and its output, relative to the black box. */
  frame?: string;
  output?: string[];
  /** For a step that a pilot called for. */
  move?: { kind: MoveKind; action: string };
}

export interface OpenAlarm extends Alarm {
  /** When it reached its stage. */
  since: string;
}

export interface WatchLog {
  /** By operation. */
  steps: Record<string, OpenStep>;
  /** The machines that the job has seen running, and has done nothing since to stop. */
  running: string[];
  moves: PilotMove[];
  alarms: OpenAlarm[];
  /** The faults that someone last told the job to go on in spite of. */
  dismissed: { subject: string; at: string }[];
}
const ALARMS_KEPT = 50;

export const emptyWatch = (): WatchLog => ({ steps: {}, running: [], moves: [], alarms: [], dismissed: [] });

export function foldWatch(watch: WatchLog, event: JobEvent): void {
  switch (event.type) {
    case 'step.started':
      return foldStart(watch, event);
    case 'step.ended':
      return foldEnd(watch, event);
    case 'command.prepared':
      return seeRunning(watch, event.machine);
    case 'command.output': {
      const others = watch.steps[event.op]?.output?.filter((path) => !path.endsWith(event.channel)) ?? [];
      return amend(watch, event.op, { output: [...others, outputPath(event.command, event.channel)] });
    }
    case 'command.ended':
      return amend(watch, event.op, { output: [event.stdout.path ?? [], event.stderr.path ?? []].flat() });
    case 'frame':
      return amend(watch, event.op, { frame: event.path });
    case 'pilot.turn':
      return foldRefusals(watch, event);
    case 'job.control':
    case 'steering':
      // Someone has looked at the job, so the pilot starts with a clean slate.
      if (event.type === 'steering' ? event.state === 'sent' : event.control !== 'pause') watch.moves = [];
      return;
    case 'watchdog.alarm': {
      const { v, stream, seq, id, prev, type, at, ...alarm } = event;
      const others = watch.alarms.filter((open) => open.alarm !== alarm.alarm);
      return void (watch.alarms = [...others, { ...alarm, since: at }].slice(-ALARMS_KEPT));
    }
    case 'watchdog.cleared':
      return foldClearing(watch, event);
    default:
  }
}

function foldStart(watch: WatchLog, { op, path, title, action, machine, by }: EventOf<'step.started'>): void {
  const isPilots = by !== undefined && by !== ENGINE && stepOriginOf(path) !== 'manual';
  const move = isPilots
    ? { kind: traitOf(action, 'move'), action: digest(JSON.stringify([action, machine])) }
    : undefined;
  watch.steps[op] = { path, title, kind: action.kind, machine, move };
  if (isGoal(action)) watch.moves = [];
  if (mayStopIt(action.kind)) watch.running = watch.running.filter((name) => machine !== undefined && name !== machine);
}

function foldEnd(watch: WatchLog, { op, outcome, at }: EventOf<'step.ended'>): void {
  const step = watch.steps[op];
  delete watch.steps[op];
  if (!step) return;
  // A VM that was paused on purpose still shows its screen.
  if (outcome.status === 'ok' && needsItRunning(step.kind) && step.kind !== 'screenshot')
    seeRunning(watch, step.machine);
  if (step.move && outcome.status !== 'cancelled')
    addMove(watch, { ...step.move, title: clip(step.title, 60), result: resultOf(outcome), at: Date.parse(at) });
}

function foldClearing(watch: WatchLog, { alarm, reason, at }: EventOf<'watchdog.cleared'>): void {
  const open = watch.alarms.find((each) => each.alarm === alarm);
  watch.alarms = watch.alarms.filter((each) => each !== open);
  if (!open || reason !== 'dismissed') return;
  watch.moves = [];
  watch.dismissed = [...watch.dismissed, { subject: subjectOf(open), at }].slice(-ALARMS_KEPT);
}

/** A call that the engine turns down never becomes a step, and can be repeated like one. */
function foldRefusals(watch: WatchLog, { calls, at }: EventOf<'pilot.turn'>): void {
  const refused = calls.find((call) => call.type === 'answer' && call.error);
  if (refused?.type !== 'answer') return;
  const title = clip(`a refused call of ${refused.name}`, 60);
  addMove(watch, { kind: 'act', title, action: digest(title), result: digest(refused.text), at: Date.parse(at) });
}

function addMove(watch: WatchLog, move: PilotMove): void {
  if (watch.moves.push(move) > MOVES_KEPT) watch.moves.shift();
}

function amend(watch: WatchLog, op: string, facts: Partial<OpenStep>): void {
  const step = watch.steps[op];
  if (step) Object.assign(step, facts);
}

function seeRunning(watch: WatchLog, machine: string | undefined): void {
  if (machine !== undefined && !watch.running.includes(machine)) watch.running.push(machine);
}
