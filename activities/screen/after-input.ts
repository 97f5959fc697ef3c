// What follows an input: its `until`, or else a wait for the screen to settle, and then a frame.
import type { StepOutcome } from '../../domain/job/outcome.js';
import { describeCondition } from '../../domain/screen/wording.js';
import { gesturesOf, type InputAction } from '../../domain/steps/screen/schemas.js';
import { milliseconds } from '../../domain/text/duration.js';
import { NO_PICTURE } from '../../machines/screen/display-view.js';
import { hasChanged, Stillness } from '../../machines/screen/motion.js';
import type { Picture } from '../../machines/screen/picture.js';
import { ok, type StepContext } from '../step-context.js';
import { awaitSight } from './conditions.js';
import { storeFrame } from './frames.js';
import { ScreenPoll } from './screen-poll.js';
import { awaitSerial } from './serial.js';

export interface Sent {
  /** What was done, in words. */
  summary: string;
  data: Record<string, unknown>;
  display: number;
  /** The screen just before. A worker that took over does not have it. */
  before?: Picture;
  /** The serial log's end just before. */
  cursor?: number;
}

const SETTLE_MS = 250;
/** A guest gets this many times the settling time to react at all, and a screen that keeps moving this many to rest. */
const PATIENCE = { reaction: 4, motion: 12 };

/** `undefined` if the step's `until` does not hold by the time `giveUpAt`. */
export async function aftermath(
  context: StepContext,
  action: InputAction,
  sent: Sent,
  giveUpAt = Infinity,
): Promise<StepOutcome | undefined> {
  const { until, max_width, max_height } = action;
  const { before } = sent;
  const screenPoll = new ScreenPoll(context, { display: sent.display, ...until });
  const data = { ...sent.data };
  if (until?.serial !== undefined) {
    data.cursor = await awaitSerial(context, until.serial, { cursor: until.cursor ?? sent.cursor, until: giveUpAt });
    if (data.cursor === undefined) return undefined;
  } else if (
    until &&
    !(await awaitSight(screenPoll, until, { before, typed: typedBy(action, context), until: giveUpAt }))
  ) {
    return undefined;
  }
  const restMs = action.settle === undefined ? (until ? 0 : SETTLE_MS) : milliseconds(action.settle);
  if (restMs > 0 || !screenPoll.picture) data.settled = await settle(screenPoll, restMs, until ? undefined : before);

  const { picture } = screenPoll;
  const frame =
    picture && (await storeFrame(context, picture, { display: screenPoll.displayView.display, max_width, max_height }));
  const changed = before && picture ? hasChanged(before, picture) : null;
  const change = changed === null ? '' : ` The screen ${changed ? 'changed' : 'did not change'}.`;
  const seen = until ? ` Saw ${describeCondition(until)}.` : picture ? change : ` ${NO_PICTURE}`;
  return ok(`${sent.summary}${seen}`, { ...data, changed, ...frame });
}

function typedBy(action: InputAction, context: StepContext): string {
  const pieces = gesturesOf(action).map((gesture) => {
    if (gesture.kind === 'type') return context.render(gesture.text);
    return gesture.kind === 'keys' && /enter|return/i.test(gesture.keys) ? '\n' : '';
  });
  return pieces.join('');
}

async function settle(screenPoll: ScreenPoll, restMs: number, before?: Picture): Promise<boolean> {
  const stillness = new Stillness();
  const began = Date.now();
  const isSettled = (picture: Picture): boolean =>
    stillness.see(picture, Date.now()) >= restMs &&
    (!before || hasChanged(before, picture) || Date.now() - began >= PATIENCE.reaction * restMs);
  // The input may have switched the machine off, which is no failure of the input.
  const settled = await screenPoll.watch(isSettled, began + PATIENCE.motion * restMs).catch(async (error: unknown) => {
    if (!(await screenPoll.context.machine.isOff())) throw error;
    return false;
  });
  return restMs > 0 && settled === true;
}
