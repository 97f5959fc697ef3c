// Which of several matches a target means.
import { CheckrideError, machineFault } from '../errors.js';
import type { Target } from './fields.js';
import { centreOf } from './frame.js';
import type { Match } from './text-match.js';
import { describeTarget } from './wording.js';

const CANDIDATES_SHOWN = 10;

/** Whether the target would be taken to mean the one match that `isMeant`. */
export function singlesOut(
  matches: Match[],
  target: Target,
  isMeant: (match: Match) => boolean,
  landmarks?: Match[],
): boolean {
  try {
    return isMeant(choose(matches, target, landmarks));
  } catch (error) {
    if (error instanceof CheckrideError) return false;
    throw error;
  }
}

export function choose(matches: Match[], target: Target, landmarks?: Match[]): Match {
  const distance = (match: Match): number => Math.min(...(landmarks ?? []).map((landmark) => gap(match, landmark)));
  const ranked = landmarks ? matches.toSorted((a, b) => distance(a) - distance(b)) : matches;
  const [first, second] = ranked;
  const isNearest = landmarks && first && (!second || distance(first) < distance(second));
  // A button's label wins over the same word in a sentence.
  const labels = matches.length === 1 ? matches : matches.filter((match) => match.alone);
  const chosen = target.nth ? ranked[target.nth - 1] : isNearest ? first : labels.length === 1 ? labels[0] : undefined;
  if (chosen) return chosen;
  const listed = ranked.slice(0, CANDIDATES_SHOWN).map((match, at) => `${at + 1}: ${describeMatch(match)}`);
  throw machineFault(
    `${describeTarget(target)} is ambiguous: it is on screen ${matches.length} times. ${listed.join('; ')}. Choose one with "nth", "near" or "region".`,
  );
}

/** Forms are laid out in rows, so a step down counts for more than a step across. */
function gap(a: Match, b: Match): number {
  const across = Math.max(0, a.x - b.x - b.width, b.x - a.x - a.width);
  return Math.round(Math.hypot(across, 4 * (centreOf(a).y - centreOf(b).y)));
}

function describeMatch(match: Match): string {
  const { x, y } = centreOf(match);
  return `at ${x},${y} (${match.context})`;
}
