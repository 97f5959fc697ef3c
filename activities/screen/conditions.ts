// Waits for what `wait`, `until` and a `screen` check ask of a screen.
import { milliseconds } from '../../domain/duration.js';
import type { Condition } from '../../domain/screen/fields.js';
import { around, type Region } from '../../domain/screen/frame.js';
import { describeCondition } from '../../domain/screen/traits.js';
import { sleep } from '../../host/waiting.js';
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

/** `undefined` if it does not hold by the time `until`. A change is one from `before`, or from the first picture. */
export function awaitSight(
  lookout: Lookout,
  condition: Condition,
  { before, until = Infinity }: { before?: Picture; until?: number } = {},
): Promise<Sighting | undefined> {
  return reporting(lookout, describeCondition(condition) ?? '', async () => {
    if (condition.still !== undefined) return lookout.watch(stillFor(lookout, milliseconds(condition.still)), until);
    if (condition.change) return lookout.watch(changeFrom(lookout, before), until);
    // Time is given to move the pointer aside and look again, however soon `until` is.
    const judge = condition.absent === undefined ? presence(lookout, condition) : absence(lookout, condition.absent);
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

function presence(lookout: Lookout, condition: Condition): Judge {
  const search = new Search(lookout, condition);
  const began = Date.now();
  return async (picture) => {
    const [match] = await search.in(picture);
    if (match) return { found: around([match]) };
    if (Date.now() - began <= COVERED_MS || !(await search.uncover())) return false;
    const [uncovered] = await search.in((lookout.picture = (await lookout.eyes.look()) ?? picture));
    return uncovered !== undefined && { found: around([uncovered]) };
  };
}

function absence(lookout: Lookout, text: string): Judge {
  const search = new Search(lookout, { text });
  return async (picture) => {
    if ((await search.in(picture)).length > 0) return false;
    await search.uncover();
    await sleep(ABSENT_MS, lookout.context.signal);
    const again = await lookout.eyes.look();
    return again !== undefined && (await search.in((lookout.picture = again))).length === 0 && {};
  };
}

function stillFor(lookout: Lookout, ms: number): Judge {
  const stillness = new Stillness();
  return async (picture) => {
    lookout.seen = 'The screen kept changing.';
    return stillness.see(crop(picture, await lookout.eyes.regionIn(picture)), Date.now()) >= ms && {};
  };
}

function changeFrom(lookout: Lookout, before?: Picture): Judge {
  return async (picture) => {
    lookout.seen = 'The screen did not change.';
    before ??= picture;
    if (before.width !== picture.width || before.height !== picture.height) return {};
    const region = await lookout.eyes.regionIn(picture);
    return hasChanged(crop(before, region), crop(picture, region)) && {};
  };
}
