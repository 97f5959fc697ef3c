// Sends keys as fast as the guest takes them, and no faster.
import { machineFault } from '../../domain/errors.js';
import { PAUSE, PRINT_SCREEN } from '../../domain/screen/keys.js';
import { ALT_GR, SHIFT, type Chord } from '../../domain/screen/layouts.js';
import { sleep } from '../../host/primitives/waiting.js';
import type { Keyboard, KeyEvent } from '../driver.js';

/** Events that go to the guest in one call, and how many characters or chords they complete. */
export interface Burst {
  events: KeyEvent[];
  completes: number;
}

const DEAF_MS = 30_000;
const EAGER_LOOKS = 2;

export const press = (chord: Chord): KeyEvent[] => chord.map((key) => ({ key, down: true }));
export const release = (chord: Chord): KeyEvent[] => chord.toReversed().map((key) => ({ key, down: false }));
export const tap = (chord: Chord): KeyEvent[] => [...press(chord), ...release(chord)];

/**
 * Packs strokes into bursts that fit the keyboard's queue. A stroke that fits is never split: with its press and its
 * release in one call, no stall of the host can make a key repeat, and no crash can leave it down.
 */
export function* burstsOf(strokes: Iterable<KeyEvent[]>, capacity: number): Generator<Burst> {
  let burst: Burst = { events: [], completes: 0 };
  for (const stroke of strokes) {
    const [last, first] = [burst.events.at(-1), stroke[0]];
    const staysDown =
      last?.key === first?.key && !last?.down && stroke.length > 2 && [SHIFT, ALT_GR].includes(first?.key ?? 0);
    const joined = staysDown ? [...burst.events.slice(0, -1), ...stroke.slice(1)] : [...burst.events, ...stroke];
    if (bytesOf(joined) <= capacity) {
      burst = { events: joined, completes: burst.completes + 1 };
      continue;
    }
    if (burst.events.length > 0) yield burst;
    burst = { events: [], completes: 1 };
    for (const event of stroke) {
      if (bytesOf([...burst.events, event]) > capacity) yield { events: burst.events.splice(0), completes: 0 };
      burst.events.push(event);
    }
  }
  if (burst.events.length > 0) yield burst;
}

/** What the events take in a PS/2 keyboard's queue, which holds scan code set 2. */
export function bytesOf(events: KeyEvent[]): number {
  const size = ({ key, down }: KeyEvent): number =>
    key === PAUSE || key === PRINT_SCREEN ? 8 : 1 + Number(key > 0xff) + Number(!down);
  return events.reduce((sum, event) => sum + size(event), 0);
}

export async function awaitRoom(keyboard: Keyboard, machine: string, signal?: AbortSignal): Promise<void> {
  const began = Date.now();
  for (let looks = 0; !(await keyboard.isReady()); looks++) {
    const waited = Date.now() - began;
    if (waited > DEAF_MS) {
      throw machineFault(
        `${machine} has not read its keyboard for ${DEAF_MS / 1000} s. It may be paused, hung or still booting: look at its screen.`,
      );
    }
    if (looks >= EAGER_LOOKS) await sleep(Math.min(100, waited / 10), signal);
  }
}
