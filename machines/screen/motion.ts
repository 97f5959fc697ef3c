// Tells a screen that changes from one where only the text cursor blinks.
import { colourAt, isSame, type Picture } from './picture.js';

/** The most that a cursor covers, also at twice the usual scale. */
const CURSOR = { width: 20, height: 48, bar: 3 };

export function hasChanged(before: Picture, after: Picture): boolean {
  if (before.width !== after.width || before.height !== after.height) return true;
  const { width, height } = before;
  const box = { left: width, right: -1, top: -1, bottom: -1 };
  let pixels = 0;
  for (let y = 0; y < height; y++) {
    const [start, end] = [y * width * 3, (y + 1) * width * 3];
    if (before.rgb.compare(after.rgb, start, end, start, end) === 0) continue;
    if (box.top < 0) box.top = y;
    box.bottom = y;
    for (let x = 0; x < width; x++) {
      if (colourAt(before.rgb, start + x * 3) === colourAt(after.rgb, start + x * 3)) continue;
      box.left = Math.min(box.left, x);
      box.right = Math.max(box.right, x);
      pixels++;
    }
    if (box.right - box.left >= CURSOR.width || y - box.top >= CURSOR.height) return true;
  }
  // A cursor is a thin bar, or a filled box or underline.
  const across = box.right - box.left + 1;
  return pixels > 0 && across > CURSOR.bar && pixels < across * (box.bottom - box.top + 1);
}

/** Follows a screen's pictures. A cursor has two states, so a third is movement, however small. */
export class Stillness {
  private rest?: { picture: Picture; blink?: Picture; since: number };

  /** Returns for how many milliseconds the screen has been still. */
  see(picture: Picture, now: number): number {
    const { rest } = this;
    if (rest && !isSame(rest.picture, picture) && !hasChanged(rest.picture, picture)) rest.blink ??= picture;
    if (rest && [rest.picture, rest.blink].some((known) => known && isSame(known, picture))) return now - rest.since;
    this.rest = { picture, since: now };
    return 0;
  }
}
