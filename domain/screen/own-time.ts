import type { Action } from '../steps/index.js';
import { gesturesOf, type Gesture } from '../steps/screen/schemas.js';
import { isInput } from '../steps/screen/traits.js';
import { milliseconds } from '../text/duration.js';

const SLOWEST_KEY_MS = 100;
const LONGEST_MS = 86_400_000;

/** How long an action may take by itself, apart from what it waits for. A default timeout comes on top of this. */
export function ownTimeOf(action: Action): number {
  if (action.kind === 'wait') return Math.min(LONGEST_MS, milliseconds(action.still ?? '0'));
  const lengths = (isInput(action) ? gesturesOf(action) : []).map(lengthOf);
  return Math.min(
    LONGEST_MS,
    lengths.reduce((sum, length) => sum + length, 0),
  );
}

function lengthOf(gesture: Gesture): number {
  switch (gesture.kind) {
    case 'type':
      return gesture.text.length * (SLOWEST_KEY_MS + milliseconds(gesture.delay ?? '0'));
    case 'keys':
      return (
        gesture.keys.split(' ').length * (gesture.repeat ?? 1) * (SLOWEST_KEY_MS + milliseconds(gesture.hold ?? '0'))
      );
    case 'click':
      return (gesture.count ?? 1) * milliseconds(gesture.hold ?? '500ms');
    case 'scroll':
      return (gesture.amount ?? 1) * SLOWEST_KEY_MS;
    default:
      return milliseconds(gesture.kind === 'pause' ? gesture.for : '500ms');
  }
}
