// A command that was typed stays on the screen, and is no sign that it has run.
import { centreOf, contains } from './frame.js';
import { findText, type Label, type Match } from './text-match.js';

/** Leaves out the matches of `phrase` that are part of a longer line which was typed and entered. */
export function withoutEchoes(matches: Match[], labels: Label[], phrase: string, typed: string): Match[] {
  const wanted = phrase.trim().toLowerCase();
  const echoes = typed
    .split('\n')
    .slice(0, -1)
    .map((line) => line.trim())
    .filter((line) => line.toLowerCase() !== wanted)
    .flatMap((line) => {
      const pieces = line.toLowerCase().split(wanted);
      // Only up to the phrase, since the guest may not have drawn the rest yet.
      const ends = pieces.slice(1).map((_, at) => pieces.slice(0, at + 1).join(wanted).length + wanted.length);
      return ends.flatMap((end) => findText(labels, end === wanted.length ? line : line.slice(0, end)));
    });
  return matches.filter((match) => !echoes.some((echo) => contains(echo, centreOf(match))));
}
