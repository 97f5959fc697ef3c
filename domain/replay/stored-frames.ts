// What the compiler asks about the pictures in a black box.
import type { Target } from '../screen/fields.js';
import type { Point, Region } from '../screen/frame.js';
import type { Label } from '../screen/text-match.js';
import type { Still } from './recorded-actions.js';

export interface Cutting extends Pick<Target, 'near' | 'mask'> {
  png: Uint8Array;
}

export interface StoredFrames {
  read(still: Still): Promise<Label[]>;
  /** Whether the words are all written in one colour, as a link within a sentence is not. */
  haveOneInk(still: Still, words: Region[]): Promise<boolean>;
  /** Whether one colour runs from one point to the other, so that no control's edge lies between them. */
  isOneSurface(still: Still, from: Point, to: Point): Promise<boolean>;
  /** Whether there is nothing but one colour around the point. */
  isBlank(still: Still, point: Point): Promise<boolean>;
  /** Whether the whole display is blank, so that no condition holds on it. */
  showsNothing(still: Still): Promise<boolean>;
  /** Whether two screens differ only in the `ignored` regions and in the text cursor. */
  areAlike(a: Still, b: Still, ignored: Region[]): Promise<boolean>;
  /** A small image with the point in its middle, by which the point is found again. None of `forbidden` is in it. */
  cut(
    still: Still,
    point: Point,
    landmarks: { text: string; label: Label }[],
    forbidden: Region[],
  ): Promise<Cutting | undefined>;
}

export function overlap(a: Region, b: Region): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export function boxAround({ x, y }: Point, across: number, down: number): Region {
  return { x: x - across, y: y - down, width: 2 * across + 1, height: 2 * down + 1 };
}

/** An arrow hangs from its tip, and other pointers are centred on theirs. */
export const pointerBox = ({ x, y }: Point): Region => ({ x: x - 8, y: y - 10, width: 28, height: 34 });
