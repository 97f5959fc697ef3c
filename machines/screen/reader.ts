// Reads a screen's text. Each piece is remembered by its pixels, so only what changed is read again.
import { createHash } from 'node:crypto';
import type { HostEnvironment } from '../../domain/machine/machine.js';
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
    const boxes = rest ? findTextBoxes(rest).map((box) => pad(offset(box, region.x, rest.y), picture)) : [];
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

/** `rest` is the part of the region, from the row `y` down, that has anything but console text, with that blanked out. */
function readConsole(picture: Picture, region: Region): { exact: Label[]; rest?: Picture & { y: number } } {
  const exact: Label[] = [];
  const [read, unread]: [number[], number[]] = [[], []];
  const bottom = region.y + region.height;
  for (let y = region.y - (region.y % CELL_HEIGHT); y < bottom; y += CELL_HEIGHT) {
    const band = picture.rgb.subarray(y * picture.width * 3, (y + CELL_HEIGHT) * picture.width * 3);
    if (band.subarray(3).equals(band.subarray(0, -3))) continue;
    const labels = y + CELL_HEIGHT <= picture.height ? readConsoleRow(picture, y) : undefined;
    (labels ? read : unread).push(y);
    exact.push(...(labels ?? []));
  }
  if (unread.length === 0) return { exact };
  // On a console this is often only the cursor's row. The margin keeps the lines of a frame that lie on its edge.
  const top = Math.max(region.y, Math.min(...unread) - CELL_HEIGHT);
  const height = Math.min(bottom, Math.max(...unread) + 2 * CELL_HEIGHT) - top;
  const rest = crop(picture, { ...region, y: top, height });
  const rgb = read.length === 0 ? rest.rgb : Buffer.from(rest.rgb);
  const startOf = (y: number): number => Math.min(height, Math.max(0, y - top)) * rest.width * 3;
  for (const y of read) rgb.fill(0, startOf(y), startOf(y + CELL_HEIGHT));
  return { exact, rest: { width: rest.width, height, rgb, y: top } };
}

function pad(box: Region, { width, height }: Picture): Region {
  const [x, y] = [Math.max(0, box.x - 1), Math.max(0, box.y - PADDING)];
  const right = Math.min(width, box.x + box.width + PADDING);
  return { x, y, width: right - x, height: Math.min(height, box.y + box.height + PADDING) - y };
}
