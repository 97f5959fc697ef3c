// The steps that only look: a screenshot, the screen's waits and the screen check.
import type { Check, CheckResult } from '../../domain/check.js';
import { milliseconds } from '../../domain/duration.js';
import { CheckrideError } from '../../domain/errors.js';
import type { StepOutcome } from '../../domain/job.js';
import type { Condition } from '../../domain/screen/fields.js';
import { formatSize, parseFrameId } from '../../domain/screen/frame.js';
import { readingOf } from '../../domain/screen/reading.js';
import { describeCondition } from '../../domain/screen/traits.js';
import { Eyes, NO_PICTURE } from '../../machines/screen/eyes.js';
import { awaitSight } from '../screen/conditions.js';
import { storeFrame } from '../screen/frames.js';
import { Lookout } from '../screen/lookout.js';
import { awaitSerial } from '../screen/serial.js';
import { ok, type Performer, type StepContext } from '../step-context.js';

export const screenshot: Performer<'screenshot'> = async (action, context) => {
  context.signal.throwIfAborted();
  const eyes = new Eyes(context.machine, action);
  const picture = await eyes.look();
  if (!picture) return ok(NO_PICTURE, { picture: false });
  const frame = await storeFrame(context, picture, action);
  const reading =
    action.read && readingOf(await eyes.read(picture), parseFrameId(frame.frame_id), context.job.secrets.masker);
  return ok(`Saved ${formatSize(frame)} pixels to ${frame.saved_to}`, { ...frame, ...reading });
};

export async function waitOnScreen(condition: Condition, context: StepContext): Promise<StepOutcome> {
  const summary = `Saw ${describeCondition(condition)}.`;
  if (condition.serial !== undefined)
    return ok(summary, { cursor: await awaitSerial(context, condition.serial, condition) });
  const lookout = new Lookout(context, condition);
  const sighting = await awaitSight(lookout, condition);
  const frame = lookout.picture && (await storeFrame(context, lookout.picture, { display: lookout.eyes.display }));
  return ok(summary, { ...sighting, ...frame });
}

export async function checkScreen(
  check: Check,
  sight: Condition,
  name: string,
  context: StepContext,
): Promise<StepOutcome> {
  const expected = context.render(describeCondition(sight) ?? '');
  const result = (passed: boolean, actual: string): CheckResult => ({ name, expected, passed, actual });
  context.partial = { check: result(false, 'no answer') };
  const lookout = new Lookout(context, sight);
  const until = context.startedAt + milliseconds(check.within ?? '0');
  // A check that could not look has not passed, and never blocks the job.
  const sighting = await awaitSight(lookout, sight, { until }).catch((error: unknown) => {
    if (context.signal.aborted || !(error instanceof CheckrideError)) throw error;
    Object.assign(lookout, { seen: error.message, picture: undefined });
    return undefined;
  });
  const frame =
    lookout.picture && (await storeFrame(context, lookout.picture, { display: lookout.eyes.display, name }));
  const judged = { check: result(sighting !== undefined, lookout.seen), data: { ...sighting, ...frame } };
  if (sighting) return { status: 'ok', summary: 'Passed.', ...judged };
  return {
    status: 'failed',
    summary: `Expected ${expected}. ${lookout.seen}${frame ? ` (Frame: ${frame.saved_to})` : ''}`,
    ...judged,
  };
}
