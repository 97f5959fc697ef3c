// Reads a screen's text. Each piece is remembered by its pixels, so only what changed is read again.
import { createHash } from 'node:crypto';
import type { HostEnvironment } from '../../domain/machine.js';
import { around, centreOf, contains, offset, wholeOf, type Region } from '../../domain/screen/frame.js';
import type { Label, Word } from '../../domain/screen/text-match.js';
import { CELL_HEIGHT, readConsoleRow } from './console-text.js';
import { crop, type Picture } from './picture.js';
import { layOut, scaleOf } from './sheet.js';
import { Tesseract } from './tesseract.js';
import { findTextBoxes } from './text-boxes.js';

const PADDING = 2;
const REMEMBERED = 5000;
/** Tesseract takes no image with a side past 32,767 pixels. */
const SHEET_HEIGHT = 8000;

export class TextReader {
  private readonly tesseract: Tesseract;
  private readonly known = new Map<string, Word[]>();

  /** `folder` is for passing files. */
  constructor(folder: string) {
    this.tesseract = new Tesseract(folder);
  }

  /** The labels in `region`, in the screen's coordinates. */
  async read(picture: Picture, environment: HostEnvironment, region: Region = wholeOf(picture)): Promise<Label[]> {
    const { exact, rest } = readConsole(picture, region);
    const boxes = rest
      ? findTextBoxes(crop(rest, region)).map((box) => pad(offset(box, region.x, region.y), picture))
      : [];
    const pieces = await this.recognise(
      boxes.map((box) => crop(picture, box)),
      environment,
    );
    const recognised = boxes.map(({ x, y }, at) => ({
      words: (pieces[at] ?? []).map((word) => ({ text: word.text, ...offset(word, x, y) })),
    }));
    return [...exact, ...recognised].flatMap((label) => {
      const words = label.words.filter((word) => word.text.trim() !== '' && contains(region, centreOf(word)));
      return words.length === 0 ? [] : [{ ...label, ...around(words), words }];
    });
  }

  close(): void {
    this.tesseract.close();
  }

  private async recognise(pieces: Picture[], environment: HostEnvironment): Promise<Word[][]> {
    const keys = pieces.map(({ width, rgb }) => createHash('sha1').update(`${width}:`).update(rgb).digest('base64'));
    const found = new Map(keys.map((key) => [key, this.known.get(key)]));
    const unread = [...new Map(pieces.map((piece, at) => [keys[at] ?? '', piece]))].filter(([key]) => !found.get(key));
    while (unread.length > 0) {
      let height = 0;
      const fitting = unread.findIndex(([, piece]) => (height += 2 * piece.height * scaleOf(piece)) > SHEET_HEIGHT);
      const batch = unread.splice(0, fitting < 0 ? unread.length : fitting + 1);
      const sheet = await layOut(batch.map(([, piece]) => piece));
      const words = sheet.distribute(await this.tesseract.read(sheet.image, environment));
      batch.forEach(([key], at) => found.set(key, words[at]));
    }
    if (this.known.size > REMEMBERED) this.known.clear();
    for (const [key, words] of found) this.known.set(key, words ?? []);
    return keys.map((key) => found.get(key) ?? []);
  }
}

/** `rest` is the picture without its console rows, if it has anything else. */
function readConsole(picture: Picture, region: Region): { exact: Label[]; rest?: Picture } {
  const exact: Label[] = [];
  const rowBytes = picture.width * 3;
  const read: [start: number, end: number][] = [];
  let hasMore = false;
  for (let y = region.y - (region.y % CELL_HEIGHT); y < region.y + region.height; y += CELL_HEIGHT) {
    const band = picture.rgb.subarray(y * rowBytes, (y + CELL_HEIGHT) * rowBytes);
    if (band.subarray(3).equals(band.subarray(0, -3))) continue;
    const labels = y + CELL_HEIGHT <= picture.height ? readConsoleRow(picture, y) : undefined;
    if (labels) read.push([y * rowBytes, y * rowBytes + band.length]);
    exact.push(...(labels ?? []));
    hasMore ||= !labels;
  }
  if (!hasMore) return { exact };
  const rgb = read.length === 0 ? picture.rgb : Buffer.from(picture.rgb);
  for (const [start, end] of read) rgb.fill(0, start, end);
  return { exact, rest: { ...picture, rgb } };
}

function pad(box: Region, { width, height }: Picture): Region {
  const [x, y] = [Math.max(0, box.x - 1), Math.max(0, box.y - PADDING)];
  const right = Math.min(width, box.x + box.width + PADDING);
  return { x, y, width: right - x, height: Math.min(height, box.y + box.height + PADDING) - y };
}
