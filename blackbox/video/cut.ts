// Decides when each still appears in the video: action at its own pace, and waiting squeezed.
import { isConfirmation, isSlight, type Still } from './frame-log.js';
import type { StepSpan } from './steps.js';

export interface Chapter extends Pick<StepSpan, 'op' | 'path' | 'title' | 'seq'> {
  start_ms: number;
  end_ms: number;
}

export interface Cut {
  /** The index of a still, or -1 for none yet, and the time in the video from which it shows. */
  shots: { still: number; ms: number }[];
  /** A time in the video, and the real time that it stands for. Both only rise. */
  marks: { ms: number; at: number }[];
  chapters: Chapter[];
  duration_ms: number;
}

const HOLD_MS = { most: 1000, slight: 150, result: 700, last: 1500 };
export const LONGEST_VIDEO_MS = 10 * 60_000;
const SHORTEST_SHOT_MS = 80;

export function cutOf(stills: Still[], steps: StepSpan[]): Cut {
  const moments = [
    ...stills.flatMap((still, index) =>
      isConfirmation(still) ? [] : { at: still.at, index, isSlight: isSlight(still), step: undefined },
    ),
    ...steps.map((step) => ({ at: step.start, index: undefined, isSlight: false, step })),
  ].sort((a, b) => a.at - b.at);
  const holds = moments.map((moment, index) => {
    const next = moments[index + 1];
    if (!next) return HOLD_MS.last;
    const hold = Math.min(next.at - moment.at, moment.isSlight ? HOLD_MS.slight : HOLD_MS.most);
    return next.step ? Math.max(hold, HOLD_MS.result) : hold;
  });
  const pace = Math.min(1, LONGEST_VIDEO_MS / holds.reduce((sum, hold) => sum + hold, 0));

  const cut: Cut = { shots: [{ still: -1, ms: 0 }], marks: [], chapters: [], duration_ms: 0 };
  let elapsed = 0;
  for (const [place, { at, index, step }] of moments.entries()) {
    const ms = Math.round(elapsed);
    const shot = cut.shots.at(-1);
    if (index !== undefined && shot && ms - shot.ms < SHORTEST_SHOT_MS) shot.still = index;
    else if (index !== undefined) cut.shots.push({ still: index, ms });
    if (step || ms - (cut.marks.at(-1)?.ms ?? -Infinity) >= SHORTEST_SHOT_MS) cut.marks.push({ ms, at });
    if (step)
      cut.chapters.push({ op: step.op, path: step.path, title: step.title, seq: step.seq, start_ms: ms, end_ms: ms });
    elapsed += (holds[place] ?? 0) * pace;
  }
  cut.duration_ms = Math.max(Math.round(elapsed), (cut.shots.at(-1)?.ms ?? 0) + SHORTEST_SHOT_MS);
  cut.chapters.forEach((chapter, index) => (chapter.end_ms = cut.chapters[index + 1]?.start_ms ?? cut.duration_ms));
  return cut;
}

/** A real time at which the screen showed what the video shows at `ms`. */
export function realTimeOf({ shots, marks }: Cut, stills: Still[], ms: number): number {
  const shown = stills[shots.findLast((shot) => shot.ms <= ms)?.still ?? -1];
  return Math.max(shown?.at ?? 0, marks.findLast((mark) => mark.ms <= ms)?.at ?? 0);
}
