// The rows of the screen's actions in the table of ../action-traits.ts, and their wording.
import { plural } from '../text.js';
import type { After, Condition, Target } from './fields.js';

const MINUTE = 60_000;
const SLOWEST_CHARACTER_MS = 100;

const input = {
  needs: () => 'driver' as const,
  // Without `until` keys wait for nothing, and a guest that stops taking them fails the step.
  timeout: ({ until }: After) => until && 10 * MINUTE,
};
const aimed = { ...input, timeout: ({ until }: After) => (until ? 10 : 2) * MINUTE, detail: describeTarget };

export const SCREEN_TRAITS = {
  screenshot: {
    primary: 'name',
    needs: input.needs,
    timeout: () => 2 * MINUTE,
    detail: ({ name }: { name?: string }) => name,
  },
  type: {
    ...input,
    primary: 'text',
    timeout: ({ until, text }: After & { text: string }) => until && 10 * MINUTE + text.length * SLOWEST_CHARACTER_MS,
    detail: ({ text }: { text: string }) => text,
  },
  keys: { ...input, primary: 'keys', detail: ({ keys }: { keys: string }) => keys },
  click: { ...aimed, primary: 'text' },
  move: { ...aimed, primary: 'text' },
  drag: { ...aimed, detail: ({ to }: { to: Target }) => `to ${describeTarget(to)}` },
  scroll: { ...aimed, primary: 'direction', detail: ({ direction }: { direction: string }) => direction },
  mouse_down: { ...aimed, primary: 'button' },
  mouse_up: { ...aimed, primary: 'button' },
  input: {
    ...input,
    primary: 'actions',
    timeout: () => 30 * MINUTE,
    detail: ({ actions }: { actions: unknown[] }) => plural(actions.length, 'action'),
  },
  clipboard: {
    primary: 'set',
    needs: () => 'shell' as const,
    timeout: () => 2 * MINUTE,
    detail: ({ set }: { set?: string }) => (set === undefined ? 'get' : 'set'),
  },
} as const;

export function describeTarget({ x, y, text, image }: Target): string {
  if (text !== undefined) return `"${text}"`;
  return image ?? (x === undefined ? '' : `${x},${y}`);
}

/** Completes "waiting for …". `undefined` if it is no condition of the screen or the serial port. */
export function describeCondition({ text, absent, image, still, change, serial }: Condition): string | undefined {
  if (text !== undefined) return `"${text}" on screen`;
  if (absent !== undefined) return `no "${absent}" on screen`;
  if (image !== undefined) return `the image ${image} on screen`;
  if (still !== undefined) return `${still} of stillness`;
  if (serial !== undefined) return `"${serial}" on the serial port`;
  return change ? 'a change on screen' : undefined;
}
