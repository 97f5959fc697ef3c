// What was done in a job besides its plan's steps, each with the screens around it.
import type { Action } from '../action.js';
import type { EventOf } from '../event.js';
import type { StepOutcome } from '../job.js';
import type { Step } from '../plan/plan.js';
import type { Moment } from '../rewind/checkpoints.js';
import { isInput } from '../screen/actions.js';
import { centreOf, formatSize, parseFrameId, wholeOf, type Point } from '../screen/frame.js';
import { ENGINE } from './healing.js';

/** A whole screen at its own scale, in a black box. */
export interface Still {
  folder: string;
  path: string;
  at: number;
  width: number;
  /** Where the guest may have drawn its pointer. */
  pointer?: Point;
}

export interface Deed {
  path: string;
  title: string;
  action: Action;
  machine?: string;
  intent?: string;
  /** Absent if it never ended. */
  outcome?: StepOutcome;
  start: number;
  end: number;
  before?: Still;
  after?: Still;
}

/** What happened under one step of the plan. */
export interface Passage {
  /** The step's own last execution. */
  own?: Deed;
  /** Those of a pilot, a healer or a person, in order. */
  deeds: Deed[];
  isHealed: boolean;
}

/** The frame that is stored just before each input of a pilot. */
export const APPROACH_FRAME = 'before';

/** Within this distance of a spot, a pointer that the guest draws may lie on the label there. */
const REACH = { across: 60, down: 24 };

/** Where the pointer is put for that frame if it is in the way: sideways, which keeps it within a menu's row. */
export function asideOf(pointer: Point, { x, y }: Point, screenWidth: number): Point | undefined {
  if (Math.abs(pointer.x - x) >= REACH.across || Math.abs(pointer.y - y) >= REACH.down) return undefined;
  return { x: x + REACH.across < screenWidth ? x + REACH.across : Math.max(0, x - REACH.across), y };
}

export const wasSent = ({ action, outcome }: Deed): boolean =>
  isInput(action) && outcome?.data?.sent !== undefined && outcome.data.sent !== false;

/** By the path of the step. */
export function passagesIn(history: Moment[], plan: Step[]): Map<string, Passage> {
  const passages = new Map(plan.map(({ path }): [string, Passage] => [path, { deeds: [], isHealed: false }]));
  const open = new Map<string, Deed>();
  const screens = new Map<string | undefined, Still>();
  const pointers = new Map<string | undefined, Point>();
  let passage = passages.get(plan[0]?.path ?? '');
  for (const { event, folder } of history) {
    const at = Date.parse(event.at);
    const deed = 'op' in event ? open.get(event.op ?? '') : undefined;
    if (event.type === 'step.started') {
      const { op, path, title, action, machine, intent, by } = event;
      const fresh: Deed = {
        path,
        title,
        action,
        machine,
        intent,
        start: at,
        end: Infinity,
        before: screens.get(machine),
      };
      open.set(op, fresh);
      if (by === undefined && action.kind !== 'check' && passages.has(path))
        passage = Object.assign(passages.get(path) as Passage, { own: fresh });
      if (by !== undefined && by !== ENGINE && action.kind !== 'check') passage?.deeds.push(fresh);
    } else if (event.type === 'frame' && deed && isWholeScreen(event)) {
      const isApproach = event.name === APPROACH_FRAME && isInput(deed.action);
      // A pointer that nobody has moved rests in the middle.
      const still = {
        folder,
        path: event.path,
        at,
        pointer: pointers.get(event.machine) ?? centreOf(wholeOf(event)),
        width: event.width,
      };
      // It stands for both, until a different picture follows.
      Object.assign(deed, isApproach ? { before: still, after: { ...still } } : { after: still });
      screens.set(event.machine, deed.after as Still);
    } else if (event.type === 'step.ended' && deed) {
      Object.assign(deed, { outcome: event.outcome, end: at });
      const pointer = event.outcome.data?.pointer as Point | undefined;
      if (['restore', 'reboot', 'reset'].includes(deed.action.kind)) pointers.delete(deed.machine);
      if (pointer && deed.before?.pointer && 'x' in deed.action)
        deed.before = {
          ...deed.before,
          pointer: asideOf(deed.before.pointer, pointer, deed.before.width) ?? deed.before.pointer,
        };
      if (pointer) pointers.set(deed.machine, pointer);
      if (pointer && deed.after) deed.after.pointer = pointer;
    } else if (event.type === 'step.healed' && passage) {
      passage.isHealed = true;
    }
  }
  return passages;
}

function isWholeScreen({ frame_id }: EventOf<'frame'>): boolean {
  const { screen, region, size } = parseFrameId(frame_id);
  return [region, size].every((part) => formatSize(part) === formatSize(screen));
}
