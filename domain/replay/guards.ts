// What a replay waits for after an input: something on the screen that the pilot next acted on, and not on the one before.
import type { Condition } from '../screen/fields.js';
import { findText } from '../screen/text-match.js';
import { referencesIn } from '../text/template.js';
import type { Anchoring } from './anchors.js';
import type { RecordedAction, Still } from './recorded-actions.js';
import { overlap } from './stored-frames.js';
import { byProminence, isForeignTo } from './wording.js';

const AT_REST: Condition = { still: '250ms' };

/** `typed` is the step's text as the plan will have it, if it types. */
export async function guardOf(
  { storedFrames, discretion }: Anchoring,
  { before, outcome }: RecordedAction,
  goal: Still | undefined,
  typed?: string,
): Promise<Condition> {
  const unread = outcome?.data?.changed === true ? { change: true } : AT_REST;
  if (!before || !goal || (await storedFrames.showsNothing(goal))) return unread;
  const [was, is] = [await storedFrames.read(before), await storedFrames.read(goal)];
  if (typed !== undefined && !typed.includes('\n')) {
    const isEchoed = referencesIn(typed).length === 0 && /^\p{L}[\p{L} ]{2,40}$/u.test(typed);
    return isEchoed && findText(is, typed).length > findText(was, typed).length && findText(was, typed).length === 0
      ? { text: typed }
      : unread;
  }
  const fresh = discretion.phrasesIn(is).filter((phrase) => isForeignTo(was, phrase) && !typed?.includes(phrase.text));
  const [appeared] = byProminence(fresh, is);
  if (appeared) return { text: appeared.text };
  const gone = discretion
    .phrasesIn(was)
    .filter((phrase) => isForeignTo(is, phrase) && !is.some((label) => overlap(label, phrase)));
  const [vanished] = byProminence(gone, was);
  return vanished ? { absent: vanished.text } : unread;
}

/** The words by which a screen is known. */
export async function headingOf(
  { storedFrames, discretion }: Anchoring,
  still: Still | undefined,
): Promise<string | undefined> {
  const labels = still ? await storedFrames.read(still) : [];
  return byProminence(discretion.phrasesIn(labels), labels)[0]?.text;
}
