// The screen before or after one step, found from the step's own place in the events.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Sharp } from 'sharp';
import type { Place } from '../domain/dashboard/timeline.js';
import type { CallInput, StepPicture } from '../domain/dashboard/views.js';
import type { EventOf, JobEvent } from '../domain/job/event.js';
import { APPROACH_FRAME } from '../domain/replay/recorded-actions.js';
import { Serial } from '../host/primitives/waiting.js';
import { parseEvent, readLines, readLinesBackward, streamFile, streamsIn } from './events.js';
import { showsWholeScreen } from './frames.js';
import { fileInside } from './paths.js';
import { readSpec } from './spec.js';
import { imageOf } from './video/patch.js';
import { imaging } from '../host/primitives/imaging.js';
import { FramePlayer } from './video/frame-player.js';
import { frameLogPath, stillAt } from './video/frame-log.js';
import { spansOf, stillOf, wasSeen } from './video/steps.js';

type PictureRequest = Omit<CallInput<'job_picture'>, 'job_id'>;

const LOOK_BACK_EVENTS = 100;
const KEPT_MS = 10_000;
// A film strip asks for many at once. One at a time, they share a player and need the memory of one.
const darkroom = new Serial();
let kept: { key: string; framePlayer: FramePlayer; timer: NodeJS.Timeout } | undefined;

export function pictureOfStep(folder: string, request: PictureRequest): Promise<StepPicture> {
  return darkroom.run(() => develop(folder, request));
}

async function develop(folder: string, { place, when, width }: PictureRequest): Promise<StepPicture> {
  const around = streamsIn(folder).includes(place.stream) ? eventsAround(streamFile(folder, place.stream), place) : [];
  const started = around.find((event) => event.type === 'step.started');
  const span = spansOf(around).find(({ op }) => op === started?.op);
  if (!started || !span) return {};
  const own = around.filter((event) => 'op' in event && event.op === started.op);
  const frames = own.filter((event): event is EventOf<'frame'> => event.type === 'frame' && showsWholeScreen(event));
  const frame = frames.findLast(({ name }) => (name === APPROACH_FRAME) === (when === 'before'));
  const file = frame && fileInside(folder, frame.path);
  if (file) return encode((await imaging())(file), width);

  // A step that needs no machine, such as a pause, still has the job's screen if there is only one.
  const [only, ...others] = started.machine ? [started.machine] : Object.keys(readSpec(folder)?.site.machines ?? {});
  const framePlayer = only === undefined || others.length > 0 ? undefined : framePlayerOf(folder, only);
  if (!framePlayer) return {};
  // A click may wait for its target first, so what it met is the screen at its intent.
  const input = when === 'before' && own.find((event) => event.type === 'intent' && event.effect === 'input');
  const index = input ? stillAt(framePlayer.stills, Date.parse(input.at)) : stillOf(framePlayer.stills, span, when);
  if (index < 0) return {};
  const pixels = await framePlayer.show(index);
  if (!pixels) return { caveat: 'dark' };
  const shown = await encode(await imageOf(pixels), width);
  return input || wasSeen(framePlayer.stills, span, when) ? shown : { ...shown, caveat: 'earlier' };
}

/** The end of the step before, the step's own events, and the start of the one after: what its span is made from. */
function eventsAround(file: string, { offset }: Place): JobEvent[] {
  const events: JobEvent[] = [];
  let read = 0;
  for (const { bytes } of readLinesBackward(file, offset)) {
    const event = parseEvent(bytes, file);
    if (event?.type === 'step.ended') events.push(event);
    if (events.length > 0 || ++read === LOOK_BACK_EVENTS) break;
  }
  let [op, hasEnded] = ['', false];
  for (const { bytes } of readLines(file, offset)) {
    const event = parseEvent(bytes, file);
    if (op === '' && event?.type !== 'step.started') return [];
    if (!event || !('op' in event) || event.type === 'command.output') continue;
    op ||= event.op ?? '';
    if (hasEnded && event.type === 'step.started') return [...events, event];
    if (event.op === op) events.push(event);
    hasEnded ||= event.type === 'step.ended' && event.op === op;
  }
  return events;
}

function framePlayerOf(folder: string, machine: string): FramePlayer | undefined {
  if (!fileInside(folder, frameLogPath(machine))) return undefined;
  const frameLog = join(folder, frameLogPath(machine));
  const key = `${frameLog} ${statSync(frameLog).size}`;
  const framePlayer = kept?.key === key ? kept.framePlayer : new FramePlayer(folder, machine);
  clearTimeout(kept?.timer);
  kept = { key, framePlayer, timer: setTimeout(() => (kept = undefined), KEPT_MS).unref() };
  return framePlayer;
}

async function encode(image: Sharp, width: number): Promise<StepPicture> {
  const { data, info } = await image
    .resize({ width, withoutEnlargement: true })
    .webp({ quality: 85, effort: 1 })
    .toBuffer({ resolveWithObject: true });
  const uri = `data:image/webp;base64,${data.toString('base64')}`;
  return { picture: { uri, width: info.width, height: info.height } };
}
