// Waits for what `wait`, `until` and a `screen` check ask of a screen.
import { milliseconds } from '../../domain/duration.js';
import type { Condition } from '../../domain/screen/fields.js';
import { around, type Region } from '../../domain/screen/frame.js';
import { describeCondition } from '../../domain/screen/traits.js';
import { sleep } from '../../host/waiting.js';
import { whyBlank } from '../../machines/screen/blank.js';
import { hasChanged, Stillness } from '../../machines/screen/motion.js';
import { crop, type Picture } from '../../machines/screen/picture.js';
import { lastFrame } from './frames.js';
import type { Lookout } from './lookout.js';
import { Search } from './search.js';

export interface Sighting {
  /** Where the text or the image is, in the screen's pixels. */
  found?: Region;
}

type Judge = (picture: Picture) => Promise<Sighting | false>;

/** After this long without a match, the pointer is suspected of hiding it. */
export const COVERED_MS = 600;
/** A window that is being redrawn shows none of its text for a moment. */
const ABSENT_MS = 300;

/**
 * `undefined` if it does not hold by the time `until`. After an input, `before` is the screen that it met and `typed`
 * its text. A change is one from `before`, or from the first picture.
 */
export function awaitSight(
  lookout: Lookout,
  condition: Condition,
  { before, typed, until = Infinity }: { before?: Picture; typed?: string; until?: number } = {},
): Promise<Sighting | undefined> {
  return reporting(lookout, describeCondition(condition) ?? '', async () => {
    if (condition.still !== undefined)
      return lookout.watch(stillFor(lookout, milliseconds(condition.still), before), until);
    if (condition.change) return lookout.watch(changeFrom(lookout, before), until);
    // Time is given to move the pointer aside and look again, however soon `until` is.
    const judge =
      condition.absent === undefined ? presence(lookout, condition, typed) : absence(lookout, condition.absent);
    return lookout.watch(judge, Math.max(until, Date.now() + 2 * COVERED_MS));
  });
}

/** If the step is stopped during `wait`, its outcome says what was awaited and what was seen, with the last frame. */
export async function reporting<Value>(lookout: Lookout, awaited: string, wait: () => Promise<Value>): Promise<Value> {
  const { context, eyes } = lookout;
  try {
    return await wait();
  } catch (error) {
    const frame = await lastFrame(context, { display: eyes.display });
    context.waitingFor = `${awaited}. ${lookout.seen}${frame ? ` (Last frame: ${frame.saved_to})` : ''}`;
    throw error;
  }
}

function presence(lookout: Lookout, condition: Condition, typed?: string): Judge {
  const search = new Search(lookout, condition, { typed, needsDetail: condition.region === undefined });
  const began = Date.now();
  const find: Judge = async (picture) => {
    const blank = whyBlank(picture);
    const [match] = await search.in(picture);
    lookout.seen = blank ?? lookout.seen;
    return match !== undefined && blank === undefined && { found: around([match]) };
  };
  return async (picture) => {
    const sighting = await find(picture);
    if (sighting || Date.now() - began <= COVERED_MS || !(await search.uncover())) return sighting;
    return find((await lookout.look()) ?? picture);
  };
}

function absence(lookout: Lookout, text: string): Judge {
  const search = new Search(lookout, { text }, { mustNotMiss: true });
  const isAbsent = async (picture: Picture): Promise<boolean> =>
    (await search.in(picture)).length === 0 && lookout.isEvidence(picture);
  return async (picture) => {
    if (!(await isAbsent(picture))) return false;
    await search.uncover();
    await sleep(ABSENT_MS, lookout.context.signal);
    const again = await lookout.look();
    return again !== undefined && (await isAbsent(again)) && {};
  };
}

function stillFor(lookout: Lookout, ms: number, before?: Picture): Judge {
  let stillness = new Stillness();
  // An input that met a blank display may well leave it so.
  const mayBeBlank = before !== undefined && whyBlank(before) !== undefined;
  let doubt: { picture: Picture; words: string } | undefined;
  return async (picture) => {
    lookout.seen = doubt && !hasChanged(doubt.picture, picture) ? doubt.words : 'The screen kept changing.';
    if (stillness.see(crop(picture, await lookout.eyes.regionIn(picture)), Date.now()) < ms) return false;
    if (mayBeBlank || (await lookout.isEvidence(picture))) return {};
    [stillness, doubt] = [new Stillness(), { picture, words: lookout.seen }];
    return false;
  };
}

function changeFrom(lookout: Lookout, before?: Picture): Judge {
  // With no input to cause it, a display that goes blank has most likely gone to sleep.
  const mayGoBlank = before !== undefined;
  return async (picture) => {
    const blank = mayGoBlank ? undefined : whyBlank(picture);
    lookout.seen = blank ?? 'The screen did not change.';
    before ??= picture;
    if (blank) return false;
    if (before.width !== picture.width || before.height !== picture.height) return {};
    const region = await lookout.eyes.regionIn(picture);
    return hasChanged(crop(before, region), crop(picture, region)) && {};
  };
}
