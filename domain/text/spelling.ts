import { distance } from 'fastest-levenshtein';
import { clip } from './format.js';

const CHOICES_SHOWN = 24;

/** The valid spelling that `typed` is most likely a slip of, if any is close. */
export function nearest(typed: string, choices: readonly string[]): string | undefined {
  const wanted = clip(typed, 100).toLowerCase();
  const [best] = choices
    .map((choice) => ({ choice, slips: slipsBetween(wanted, choice.toLowerCase()) }))
    .sort((a, b) => a.slips - b.slips);
  return best && best.slips <= Math.max(1, Math.ceil(wanted.length / 3)) ? best.choice : undefined;
}

/** A sentence that offers the nearest spelling, or else the choices. */
export function suggestion(typed: string, choices: readonly string[]): string {
  const close = nearest(typed, choices);
  if (close !== undefined) return `Did you mean "${close}"?`;
  if (choices.length === 0) return '';
  return `Use one of: ${choices.slice(0, CHOICES_SHOWN).join(', ')}${choices.length > CHOICES_SHOWN ? ', …' : '.'}`;
}

// Two swapped letters are one slip of the fingers, though Levenshtein counts two edits.
function slipsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  return edits === 2 && [...a].sort().join('') === [...b].sort().join('') ? 1 : edits;
}
