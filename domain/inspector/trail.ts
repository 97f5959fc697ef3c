// A job's last turns, folded from its events, so that reading them costs the same however long the job is.
import type { EventOf, JobEvent } from '../job/event.js';
import type { StepStatus } from '../job/outcome.js';
import { stepLabel } from '../plan/step-path.js';
import { ENGINE } from '../replay/healing.js';
import { clip, clipStart, oneLine, printable } from '../text/format.js';
import { nameAlarm } from '../watchdog/alarms.js';

export interface TrailAction {
  op: string;
  title: string;
  status: StepStatus | 'running';
  summary?: string;
  /** The end of what it printed. */
  output?: string;
}

/** A reply of the built-in pilot with its calls, or one step of a plan or of an attached pilot. */
export interface Turn {
  /** Its first event. */
  seq: number;
  at: string;
  label: string;
  reflection?: string;
  intent?: string;
  actions: TrailAction[];
  /** What was said meanwhile: steering, alarms and claims. */
  remarks: string[];
}

export interface Trail {
  turns: Turn[];
  /** The newest picture of each machine's whole screen, oldest first. */
  frames: Pick<EventOf<'frame'>, 'seq' | 'at' | 'machine' | 'path' | 'frame_id' | 'width' | 'height'>[];
  /** The newest event. */
  last?: { seq: number; at: string };
}

const TURNS_KEPT = 10;
const KEPT = { actions: 8, remarks: 4 };

export function foldTrail(trail: Trail, event: JobEvent): void {
  const { seq, at } = event;
  trail.last = { seq, at };
  switch (event.type) {
    case 'pilot.turn': {
      const [reflection, intent] = [event.reflection ?? event.notes, event.intent].map((text) => text && line(text));
      begin(trail, { seq, at, label: `turn ${event.turn}`, reflection, intent });
      for (const call of event.calls)
        if (call.type === 'answer' && call.error) remark(trail, `${call.name} was refused: ${call.text}`);
      return;
    }
    case 'step.started':
      return foldStart(trail, event);
    case 'step.ended':
      return foldEnd(trail, event);
    case 'frame': {
      const { machine, path, frame_id, width, height, screen } = event;
      const others = trail.frames.filter((frame) => frame.machine !== machine);
      // A zoom is told by its shape.
      const isWhole = Math.abs(width / height - screen.width / screen.height) < 0.01;
      if (isWhole || others.length === trail.frames.length)
        trail.frames = [...others, { seq, at, machine, path, frame_id, width, height }];
      return;
    }
    case 'steering':
      return event.id.endsWith('/delivered') ? undefined : remark(trail, `${event.actor}: ${event.text}`);
    case 'watchdog.alarm':
      return remark(trail, `watchdog (${event.stage}): ${nameAlarm(event)}`);
    case 'pilot.claim':
      return remark(trail, `the pilot ${event.achieved ? 'claims' : 'gives up'}: ${event.text}`);
    default:
  }
}

function foldStart(trail: Trail, { seq, at, op, path, title, by, call, intent }: EventOf<'step.started'>): void {
  const isModels = by !== undefined && by !== ENGINE && call === undefined;
  if (!isModels) begin(trail, { seq, at, label: stepLabel(path), intent: intent && line(intent) });
  const actions = trail.turns.at(-1)?.actions ?? [];
  if (actions.push({ op, title, status: 'running' }) > KEPT.actions) actions.shift();
}

function foldEnd(trail: Trail, { op, outcome }: EventOf<'step.ended'>): void {
  const action = trail.turns.flatMap(({ actions }) => actions).find((each) => each.op === op);
  if (!action) return;
  const { stdout } = outcome.data ?? {};
  const printed = typeof stdout === 'string' ? clipStart(oneLine(printable(stdout.slice(-1000))), 200) : '';
  const output = printed === '' || outcome.summary.includes(printed) ? undefined : printed;
  Object.assign(action, { status: outcome.status, summary: line(outcome.summary), output });
}

function begin(trail: Trail, turn: Omit<Turn, 'actions' | 'remarks'>): void {
  if (trail.turns.push({ ...turn, actions: [], remarks: [] }) > TURNS_KEPT) trail.turns.shift();
}

function remark(trail: Trail, text: string): void {
  const remarks = trail.turns.at(-1)?.remarks ?? [];
  if (remarks.push(line(text)) > KEPT.remarks) remarks.shift();
}

function line(text: string): string {
  return clip(oneLine(printable(text)), 300);
}
