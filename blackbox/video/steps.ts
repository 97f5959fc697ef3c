// A job's steps as spans of time, which is how they are found on a frame log.
import type { JobEvent } from '../../domain/job/event.js';
import { stillAt, type Still } from './frame-log.js';

export interface StepSpan {
  op: string;
  path: string;
  title: string;
  machine?: string;
  /** Of its `step.started` event. */
  seq: number;
  /** Milliseconds since 1970. */
  start: number;
  end?: number;
  /** When the step before it ended. */
  since?: number;
  /** The last moment at which the screen still shows this step's result and no later step's. */
  settled?: number;
}

// The camera looks when a step ends, and may first have to ask whether the machine runs.
const LOOK_MS = 2000;
const FIRST_LOOK_MS = 300;
/** A picture taken this little before a step's end shows its result. */
export const FRESH_MS = 40;

export function spansOf(events: Iterable<JobEvent>): StepSpan[] {
  const spans = new Map<string, StepSpan>();
  let settling: StepSpan[] = [];
  let since: number | undefined;
  for (const event of events) {
    const at = Date.parse(event.at);
    if (event.type === 'step.started') {
      const { op, path, title, machine, seq } = event;
      for (const span of settling) span.settled = Math.min(span.settled ?? at, at);
      settling = [];
      spans.set(op, { op, path, title, machine, seq, start: at, since });
    }
    const span = event.type === 'step.ended' ? spans.get(event.op) : undefined;
    if (span) since = at;
    if (span) settling.push(Object.assign(span, { end: at, settled: at + LOOK_MS }));
  }
  return [...spans.values()];
}

/** The index of the still that shows the screen before or after a step, or -1. */
export function stillOf(stills: Still[], { start, settled = Infinity }: StepSpan, when: 'before' | 'after'): number {
  if (when === 'after') return stillAt(stills, settled);
  // The camera starts with the first step, so its first picture stands for what that step found.
  return stillAt(
    stills,
    (stills[0]?.at ?? Infinity) - start <= FIRST_LOOK_MS ? Math.max(start, stills[0]?.at ?? 0) : start,
  );
}

/** Whether the camera looked between this step and its neighbour. If not, the still may be older than it seems. */
export function wasSeen(stills: Still[], span: StepSpan, when: 'before' | 'after'): boolean {
  const still = stills[stillOf(stills, span, when)];
  return still !== undefined && still.at >= ((when === 'after' ? span.end : span.since) ?? 0) - 2 * FRESH_MS;
}
