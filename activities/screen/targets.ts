// From what a step aims at to one pixel of the screen.
import { badInput } from '../../domain/errors.js';
import { choose } from '../../domain/screen/choice.js';
import type { Target } from '../../domain/screen/fields.js';
import { centreOf, type Point } from '../../domain/screen/frame.js';
import { describeTarget } from '../../domain/screen/wording.js';
import { Feed } from '../../machines/screen/feed.js';
import { lastPointer, type Spot } from '../../machines/screen/input-device.js';
import { isSame, type Picture } from '../../machines/screen/picture.js';
import type { StepContext } from '../step-context.js';
import { COVERED_MS, reporting } from './conditions.js';
import { ScreenPoll } from './screen-poll.js';
import { Search } from './search.js';

/** A page that is still being drawn or moved shows its buttons in the wrong place, or only one of two. */
const STEADY_MS = 100;

/** Waits for a text or an image. With no target at all, it is where the pointer is. */
export async function locate(context: StepContext, target: Target): Promise<Spot> {
  const screenPoll = new ScreenPoll(context, target);
  const spot = ({ width, height }: Picture, { x, y }: Point): Spot => ({
    ...{ x, y, display: screenPoll.displayView.display },
    screen: { width, height },
  });
  const { x, y } = target;
  if (x === undefined && (target.text ?? target.image) === undefined) return presentSpot(context);
  const judge =
    x === undefined || y === undefined
      ? finder(screenPoll, target)
      : (seen: Picture) => screenPoll.displayView.pointIn(seen, { x, y });
  const awaited = `${describeTarget(target)}${target.near ? ` near "${target.near}"` : ''}${target.nth ? ` (match ${target.nth})` : ''} on screen`;
  return reporting(screenPoll, awaited, async () => {
    const found = await screenPoll.watch(async (picture) => {
      const point = await judge(picture);
      return point && spot(picture, point);
    });
    return found as Spot;
  });
}

function presentSpot({ machine }: StepContext): Spot {
  const last = lastPointer(machine);
  if (last) return last;
  throw badInput(
    `The pointer of ${machine.name} has not been moved since it started, so its place is unknown. Give x and y, or a text.`,
  );
}

function finder(screenPoll: ScreenPoll, target: Target): (picture: Picture) => Promise<Point | undefined> {
  const { context, displayView } = screenPoll;
  const search = new Search(screenPoll, target);
  const landmark =
    target.near === undefined
      ? undefined
      : new Search(new ScreenPoll(context, { display: displayView.display }), { text: target.near });
  const began = Date.now();
  let steady = { places: '', since: began };
  // The last step's final look counts, unless this step has sent input since.
  const earlier = displayView.display === 0 && !context.intended('input') ? Feed.of(context.machine).last : undefined;
  const shownSince = (picture: Picture): number | undefined =>
    steady.places === '' && earlier?.picture && isSame(earlier.picture, picture) ? earlier.at : undefined;
  return async (picture) => {
    const takenAt = Date.now();
    const matches = await search.in(picture);
    const landmarks = await landmark?.in(picture);
    const places = JSON.stringify([matches, landmarks].map((found) => found?.map(centreOf)));
    if (places !== steady.places) steady = { places, since: shownSince(picture) ?? takenAt };
    if (matches.length < (target.nth ?? 1) || landmarks?.length === 0) {
      if (takenAt - began > COVERED_MS) await search.uncover();
      return undefined;
    }
    // The pointer may hide a second match, or one that comes first.
    if ((await search.uncover()) || takenAt - steady.since < STEADY_MS) return undefined;
    return centreOf(choose(matches, target, landmarks));
  };
}
