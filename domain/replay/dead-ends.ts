// Finds what a pilot did in vain. A deed is left out only where the record shows that nothing later rests on it.
import { isInput } from '../screen/actions.js';
import type { Point, Region } from '../screen/frame.js';
import { findText } from '../screen/text-match.js';
import { pointOf } from './anchors.js';
import { neverBegan, onlyReads } from './commands.js';
import { wasSent, type Deed } from './deeds.js';
import { boxAround, overlap, pointerBox, type Hindsight } from './hindsight.js';

export interface Sifting {
  /** Why each was left out. */
  dropped: Map<Deed, string>;
  /** Commands that were repeated until they succeeded. */
  polls: Set<Deed>;
}

export const LOOKED = 'it only looked';

const RETREATS = ['Back', 'Previous', 'Cancel'];
/** A button lights up under the pointer. */
const BUTTON = { across: 110, down: 30 };

export async function sift(deeds: Deed[], hindsight: Hindsight): Promise<Sifting> {
  const sifting: Sifting = { dropped: new Map(), polls: new Set() };
  const { dropped } = sifting;
  dropUndone(deeds, dropped);
  findPolls(
    deeds.filter((deed) => !dropped.has(deed)),
    sifting,
  );
  for (const deed of deeds) {
    const reason = dropped.get(deed) ?? (sifting.polls.has(deed) ? undefined : futilityOf(deed));
    if (reason !== undefined) dropped.set(deed, reason);
  }
  const trail: Deed[] = [];
  const acts = deeds.filter((deed) => !dropped.has(deed) && deed.action.kind !== 'wait');
  for (const [at, deed] of acts.entries()) {
    const [last, next] = [trail.at(-1), acts[at + 1]];
    if (await hitNothing(deed, next, hindsight)) {
      dropped.set(deed, 'it hit nothing');
    } else if (last && (await isRoundTrip(last, deed, next, hindsight))) {
      for (const each of [trail.pop() as Deed, deed]) dropped.set(each, 'it was a detour back to the same screen');
    } else {
      trail.push(deed);
    }
  }
  return sifting;
}

/** What was done on a machine between a snapshot and the return to it. */
function dropUndone(deeds: Deed[], dropped: Map<Deed, string>): void {
  const idOf = ({ outcome }: Deed): string | undefined => (outcome?.data?.snapshot as { id: string } | undefined)?.id;
  for (const [end, restore] of deeds.entries()) {
    if (restore.action.kind !== 'restore' || restore.outcome?.status !== 'ok') continue;
    const start = deeds.findIndex((deed) => deed.action.kind === 'snapshot' && idOf(deed) === idOf(restore));
    const between = deeds.slice(start + 1, end + 1).filter(({ machine }) => machine === restore.machine);
    // A later snapshot keeps what was done, and may be gone back to.
    const isKept = (deed: Deed): boolean =>
      deed.action.kind === 'snapshot' && deeds.slice(end + 1).some((later) => idOf(later) === idOf(deed));
    if (start < 0 || between.some(isKept)) continue;
    for (const deed of [deeds[start] as Deed, ...between]) dropped.set(deed, 'a restore undid it');
  }
}

function findPolls(deeds: Deed[], { dropped, polls }: Sifting): void {
  let failures: Deed[] = [];
  for (const deed of deeds) {
    if (deed.action.kind === 'screenshot' || (deed.action.kind === 'wait' && deed.action.for !== undefined)) continue;
    const isSame =
      JSON.stringify([deed.action, deed.machine]) === JSON.stringify([failures[0]?.action, failures[0]?.machine]);
    // A wait takes a bare command, with none of its options.
    const isBare = deed.action.kind === 'run' && Object.keys(deed.action).length === 2;
    if (isSame && deed.outcome?.status === 'ok') {
      polls.add(deed);
      for (const failure of failures) dropped.set(failure, 'it is repeated until it succeeds');
    }
    failures = isBare && deed.outcome?.status === 'failed' ? [...(isSame ? failures : []), deed] : [];
  }
}

function futilityOf(deed: Deed): string | undefined {
  const { action, outcome } = deed;
  if (action.kind === 'screenshot') return action.name === undefined ? LOOKED : undefined;
  if (action.kind === 'clipboard' && action.set === undefined) return LOOKED;
  if (isInput(action)) return wasSent(deed) ? undefined : 'it failed before it sent anything';
  if (action.kind === 'run')
    return onlyReads(action.command) ? LOOKED : neverBegan(deed) ? 'its program did not exist' : undefined;
  return outcome?.status === 'ok' || outcome?.status === 'unknown' ? undefined : 'it failed';
}

/** A click on nothing can still move the keyboard's focus, so it goes only if another click follows. */
async function hitNothing(
  { action, outcome, before, after }: Deed,
  next: Deed | undefined,
  hindsight: Hindsight,
): Promise<boolean> {
  const point = action.kind === 'click' ? pointOf(action) : undefined;
  const isFollowed = next?.action.kind === 'click' && (next.action.text ?? next.action.x) !== undefined;
  if (!point || !before || !isFollowed || !next.before || outcome?.data?.changed !== false) return false;
  // Before its first move nobody knows where the pointer is drawn, so it cannot be left out of that frame.
  const start = before.pointer ? before : (after ?? before);
  return (
    (await hindsight.isBlank(before, point)) &&
    hindsight.areAlike(start, next.before, pointersOf([point, start.pointer, next.before.pointer], 70))
  );
}

/** A dialog that is confirmed also leads back to the same screen, so one of the two must say that it retreats. */
async function isRoundTrip(first: Deed, second: Deed, next: Deed | undefined, hindsight: Hindsight): Promise<boolean> {
  const isMove = (deed: Deed): boolean => deed.action.kind === 'click' || isEscape(deed);
  const back =
    (next && isInput(next.action) && next.machine === second.machine ? next : undefined)?.before ?? second.after;
  if (![first, second].every(isMove) || first.machine !== second.machine || !first.before || !second.before || !back)
    return false;
  const goesBack = (await retreatOf(first, hindsight)) === 'Back' || (await retreatOf(second, hindsight)) !== undefined;
  const clicked = [first, second].map(({ after }) => after?.pointer);
  const ignored = [...pointersOf([first.before.pointer, back.pointer]), ...pointersOf(clicked, BUTTON.across)];
  // If the first changed nothing, the second did not undo it.
  return (
    goesBack &&
    !(await hindsight.areAlike(first.before, second.before, ignored)) &&
    hindsight.areAlike(first.before, back, ignored)
  );
}

const isEscape = ({ action }: Deed): boolean => action.kind === 'keys' && /^esc(ape)?$/i.test(action.keys);

async function retreatOf(deed: Deed, hindsight: Hindsight): Promise<string | undefined> {
  const point = deed.after?.pointer;
  if (isEscape(deed)) return 'Cancel';
  const labels = point && deed.before ? await hindsight.read(deed.before) : [];
  return RETREATS.find((word) =>
    findText(labels, word).some((match) => point && match.alone && overlap(match, boxAround(point, 30, 8))),
  );
}

/** The pointer's own picture at each point, or with `across` all that may light up around it. */
function pointersOf(points: (Point | undefined)[], across?: number): Region[] {
  return points.flatMap((point) =>
    !point ? [] : across === undefined ? pointerBox(point) : boxAround(point, across, BUTTON.down),
  );
}
