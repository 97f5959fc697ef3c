// The difference between two pictures of a screen, as one small image.
import type { Sharp } from 'sharp';
import { wholeOf, type Region, type Size } from '../../domain/screen/frame.js';
import { imaging } from '../../host/primitives/imaging.js';

/** Three bytes a pixel, row after row. */
export interface Pixels extends Size {
  rgb: Buffer;
}

export interface Patch {
  region: Region;
  changed: number;
  image: Buffer;
}

// Text and windows stay exact. Only a photograph, such as wallpaper, is larger than this, and is kept as a JPEG.
const LARGEST_PNG = 300_000;

export async function imageOf({ width, height, rgb }: Pixels): Promise<Sharp> {
  return (await imaging())(rgb, { raw: { width, height, channels: 3 } });
}

/** `before`, if there is one, has the same size and differs somewhere. */
export async function patchOf(before: Pixels | undefined, after: Pixels): Promise<Patch> {
  const sharp = await imaging();
  const spans = before && changedSpans(before, after);
  const changed = spans?.reduce((sum, { left, right }) => sum + right - left, 0) ?? after.width * after.height;
  const region = spans ? boundsOf(spans) : wholeOf(after);
  const { x: left, y: top, width, height } = region;
  const opaque = (await imageOf(after)).extract({ left, top, width, height });
  const isSparse = spans && changed < (width * height) / 2;
  const source = isSparse
    ? sharp(cutOut(after, spans, region), { raw: { width, height, channels: 4 } })
    : opaque.clone();
  const png = await source.png({ compressionLevel: 3 }).toBuffer();
  if (png.length <= LARGEST_PNG) return { region, changed, image: png };
  const jpeg = await opaque.jpeg({ quality: 80 }).toBuffer();
  return { region, changed, image: jpeg.length < png.length ? jpeg : png };
}

export async function paint(canvas: Pixels, { x, y, width, height }: Region, image: Buffer): Promise<void> {
  const sharp = await imaging();
  const { data, info } = await sharp(image, { limitInputPixels: Math.max(1, width * height) })
    .toColourspace('srgb')
    .raw()
    .toBuffer({ resolveWithObject: true });
  if (info.width !== width || info.height !== height) throw new Error('a picture is not of the size that it claims');
  for (let row = 0; row < height; row++) {
    let to = ((y + row) * canvas.width + x) * 3;
    const [start, end] = [row * width * info.channels, (row + 1) * width * info.channels];
    if (info.channels === 3) data.copy(canvas.rgb, to, start, end);
    else
      for (let from = start; from < end; from += 4, to += 3) if (data[from + 3]) copyPixel(data, from, canvas.rgb, to);
  }
}

interface Span {
  y: number;
  left: number;
  /** Just past the last pixel that differs. */
  right: number;
}

function changedSpans(before: Pixels, { width, height, rgb }: Pixels): Span[] {
  const spans: Span[] = [];
  for (let y = 0; y < height; y++) {
    const [start, end] = [y * width * 3, (y + 1) * width * 3];
    if (before.rgb.compare(rgb, start, end, start, end) === 0) continue;
    let [first, last] = [start, end - 1];
    while (before.rgb[first] === rgb[first]) first++;
    while (before.rgb[last] === rgb[last]) last--;
    spans.push({ y, left: Math.floor((first - start) / 3), right: Math.floor((last - start) / 3) + 1 });
  }
  return spans;
}

function boundsOf(spans: Span[]): Region {
  const x = Math.min(...spans.map(({ left }) => left));
  const y = spans[0]?.y ?? 0;
  return { x, y, width: Math.max(...spans.map(({ right }) => right)) - x, height: (spans.at(-1)?.y ?? 0) - y + 1 };
}

/** Four bytes a pixel, and transparent outside the spans. */
function cutOut({ width, rgb }: Pixels, spans: Span[], region: Region): Buffer {
  const rgba = Buffer.alloc(region.width * region.height * 4);
  for (const { y, left, right } of spans) {
    for (let x = left; x < right; x++) {
      const to = ((y - region.y) * region.width + x - region.x) * 4;
      copyPixel(rgb, (y * width + x) * 3, rgba, to);
      rgba[to + 3] = 255;
    }
  }
  return rgba;
}

function copyPixel(source: Buffer, from: number, target: Buffer, to: number): void {
  target[to] = source[from] ?? 0;
  target[to + 1] = source[from + 1] ?? 0;
  target[to + 2] = source[from + 2] ?? 0;
}
