// Lays pieces of a screen out as tesseract likes them: one under another, dark on white, and large enough.
import { centreOf, type Size } from '../../domain/screen/frame.js';
import type { Word } from '../../domain/screen/text-match.js';
import { commonest, contrast, type Picture } from './picture.js';
import { imaging } from '../../host/primitives/imaging.js';

export interface Sheet {
  /** A PGM file. */
  image: Buffer;
  /** Hands the words that were read back to their pieces, each in its piece's own pixels. */
  distribute(words: Word[]): Word[][];
}

const LINE_HEIGHT = 44;
const MARGIN = 20;
const SMALLEST_SCALE = 1;
const LARGEST_SCALE = 4;

export function scaleOf({ height }: Size): number {
  return Math.min(LARGEST_SCALE, Math.max(SMALLEST_SCALE, LINE_HEIGHT / height));
}

export async function layOut(pieces: Picture[]): Promise<Sheet> {
  let height = MARGIN;
  const strips = (await Promise.all(pieces.map(enlarge))).map((strip) => {
    const top = height;
    height += strip.height + MARGIN;
    return { ...strip, top };
  });
  const width = Math.max(...strips.map((strip) => strip.width)) + 2 * MARGIN;
  const pixels = Buffer.alloc(width * height, 255);
  for (const strip of strips) {
    for (let row = 0; row < strip.height; row++)
      strip.grey.copy(pixels, (strip.top + row) * width + MARGIN, row * strip.width, (row + 1) * strip.width);
  }
  const wordsOn = (strip: (typeof strips)[number], words: Word[]): Word[] =>
    words
      .filter((word) => Math.abs(centreOf(word).y - strip.top - strip.height / 2) < (strip.height + MARGIN) / 2)
      .map((word) => {
        const top = Math.max(0, word.y - strip.top);
        const bottom = Math.min(strip.height, word.y + word.height - strip.top);
        const back = (length: number): number => Math.max(0, Math.round(length / strip.scale));
        return {
          text: word.text,
          x: back(word.x - MARGIN),
          y: back(top),
          width: back(word.width),
          height: back(bottom - top),
        };
      });
  return {
    image: Buffer.concat([Buffer.from(`P5\n${width} ${height}\n255\n`), pixels]),
    distribute: (words) => strips.map((strip) => wordsOn(strip, words)),
  };
}

/** Ink is whatever differs from the piece's commonest colour, so light and coloured text come out dark too. */
async function enlarge(piece: Picture): Promise<Size & { grey: Buffer; scale: number }> {
  const { width, height, rgb } = piece;
  const offsets = Array.from({ length: width * height }, (_, index) => index * 3);
  const paper = commonest(rgb, offsets);
  const ink = Uint8Array.from(offsets, (at) => contrast(rgb, at, rgb, paper));
  const darkest = ink.reduce((most, value) => Math.max(most, value), 1);
  const scale = scaleOf(piece);
  const size = { width: Math.round(width * scale), height: Math.round(height * scale) };
  const shades = ink.map((value) => 255 - (value * 255) / darkest);
  const sharp = await imaging();
  const grey = await sharp(shades, { raw: { width, height, channels: 1 } })
    .resize(size.width, size.height, { fit: 'fill', kernel: 'cubic' })
    .toColourspace('b-w')
    .raw()
    .toBuffer();
  return { ...size, grey, scale };
}
