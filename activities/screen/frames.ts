// How any activity takes a frame: cut, scaled, stored in the black box and named by an event.
import { framePath, writeFrame } from '../../blackbox/frames.js';
import { CheckrideError } from '../../domain/errors.js';
import type { Place } from '../../domain/screen/fields.js';
import type { Frame, View } from '../../domain/screen/frame.js';
import { DisplayView, frameOf } from '../../machines/screen/display-view.js';
import type { Picture } from '../../machines/screen/picture.js';
import type { StepContext } from '../step-context.js';

export type FrameRequest = Place & Omit<View, 'region'> & { name?: string };

/** `undefined` while the display shows no picture. */
export async function takeFrame(context: StepContext, request: FrameRequest = {}): Promise<Frame | undefined> {
  const picture = await new DisplayView(context.machine, request).look();
  return picture && storeFrame(context, picture, request);
}

export async function storeFrame(context: StepContext, picture: Picture, request: FrameRequest): Promise<Frame> {
  const { machine, op } = context;
  const { recorder, secrets } = context.job;
  const shot = await new DisplayView(machine, request).shoot(picture, request);
  const frame = frameOf(shot, writeFrame(recorder.folder, shot.sha256, shot.png));
  const { saved_to, ...facts } = frame;
  recorder.append(`${op}/frame/${frame.frame_id}`, {
    type: 'frame',
    op,
    machine: machine.name,
    epoch: machine.epoch,
    name: request.name && secrets.masker.text(context.render(request.name)),
    path: framePath(shot.sha256),
    ...facts,
  });
  return frame;
}

/** For a step that is failing: its own error matters more than a frame that cannot be had. */
export async function lastFrame(context: StepContext, request: FrameRequest): Promise<Frame | undefined> {
  const frame = await takeFrame(context, request).catch((error: unknown) => {
    if (error instanceof CheckrideError) return undefined;
    throw error;
  });
  context.partial = { ...context.partial, data: { ...context.partial?.data, ...frame } };
  return frame;
}
