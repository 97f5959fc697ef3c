// Looks at stored frames as the engine looks at a screen, so that what is found in them will be found again.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hostFault, messageOf } from '../../domain/errors.js';
import type { Still } from '../../domain/replay/recorded-actions.js';
import { boxAround, overlap, pointerBox, type Cutting, type StoredFrames } from '../../domain/replay/stored-frames.js';
import { singlesOut } from '../../domain/screen/choice.js';
import { centreOf, contains, offset, wholeOf, type Point, type Region } from '../../domain/screen/frame.js';
import { findText, type Label, type Match } from '../../domain/screen/text-match.js';
import { whyBlank } from './blank.js';
import { DEFAULT_THRESHOLD, findImage, referenceOf } from './image-match.js';
import { hasChanged } from './motion.js';
import { commonest, contrast, crop, decode, encodePng, type Picture } from './picture.js';

/** Half the width and height of each image that is tried. The smallest has the least that can change. */
const CUTS = [
  [14, 12],
  [48, 16],
  [100, 24],
  [160, 48],
] as const;
const LEAST_DETAIL = 24;
const SAME_COLOUR = 24;
const SAME_INK = 90;
const PICTURES_KEPT = 6;

export class StoredFrameReader implements StoredFrames {
  private readonly pictures = new Map<string, Picture>();
  private readonly labels = new Map<string, Label[]>();

  constructor(private readonly readText: (picture: Picture) => Promise<Label[]>) {}

  async read(still: Still): Promise<Label[]> {
    const labels = this.labels.get(still.path) ?? (await this.readText(await this.open(still)));
    this.labels.set(still.path, labels);
    return labels;
  }

  async haveOneInk(still: Still, words: Region[]): Promise<boolean> {
    const picture = await this.open(still);
    const { rgb } = picture;
    const [first = 0, ...others] = words.map((word) => {
      const pixels = offsetsIn(picture, word);
      const paper = commonest(rgb, pixels);
      return pixels.reduce(
        (ink, at) => (contrast(rgb, at, rgb, paper) > contrast(rgb, ink, rgb, paper) ? at : ink),
        paper,
      );
    });
    return others.every((ink) => contrast(rgb, ink, rgb, first) <= SAME_INK);
  }

  async isOneSurface(still: Still, from: Point, to: Point): Promise<boolean> {
    const picture = await this.open(still);
    const [x, y] = [Math.min(from.x, to.x), Math.min(from.y, to.y)];
    return isPlain(picture, { x, y, width: Math.abs(from.x - to.x) + 1, height: Math.abs(from.y - to.y) + 1 });
  }

  async isBlank(still: Still, point: Point): Promise<boolean> {
    return isPlain(await this.open(still), boxAround(point, 30, 24));
  }

  async showsNothing(still: Still): Promise<boolean> {
    return whyBlank(await this.open(still)) !== undefined;
  }

  async areAlike(a: Still, b: Still, ignored: Region[]): Promise<boolean> {
    const [first, second] = [await this.open(a), await this.open(b)];
    if (first.width !== second.width || first.height !== second.height) return false;
    const rgb = Buffer.from(second.rgb);
    for (const at of ignored.flatMap((region) => offsetsIn(first, region))) first.rgb.copy(rgb, at, at, at + 3);
    return !hasChanged(first, { ...second, rgb });
  }

  async cut(
    still: Still,
    point: Point,
    landmarks: { text: string; label: Label }[],
    forbidden: Region[],
  ): Promise<Cutting | undefined> {
    const picture = await this.open(still);
    const isMeant = (match: Match): boolean => contains(boxAround(point, 1, 1), centreOf(match));
    for (const [across, down] of CUTS) {
      // The point must stay in the middle, so an edge of the screen shortens both sides.
      const box = boxAround(
        point,
        Math.min(across, point.x, picture.width - 1 - point.x),
        Math.min(down, point.y, picture.height - 1 - point.y),
      );
      if (forbidden.some((region) => overlap(region, box))) return undefined;
      const pointer = still.pointer && pointerBox(still.pointer);
      const hidden =
        pointer && overlap(pointer, box) ? within(offset(pointer, -box.x, -box.y), wholeOf(box)) : undefined;
      if (hidden?.width === box.width && hidden.height === box.height) continue;
      const mask = hidden && [hidden];
      const png = await encodePng(crop(picture, box));
      const reference = await referenceOf(png, 'The image', mask);
      if (reference.detail.length < LEAST_DETAIL) continue;
      const found = await findImage(picture, reference, DEFAULT_THRESHOLD);
      const matches = found.map((match) => ({ ...match, context: '', alone: true }));
      if (matches.length === 1 && matches.every(isMeant)) return { png, mask };
      // A piece of a long edge matches all along it, and no landmark tells those places apart for good.
      if (matches.some((match) => !isMeant(match) && overlap(match, boxAround(point, 3 * across, 1)))) continue;
      const labels = await this.read(still);
      const near = landmarks.find(({ text }) => singlesOut(matches, { near: text }, isMeant, findText(labels, text)));
      if (near) return { png, mask, near: near.text };
    }
    return undefined;
  }

  private async open({ folder, path }: Still): Promise<Picture> {
    const known = this.pictures.get(path);
    if (known) return known;
    let file: Buffer;
    try {
      file = readFileSync(join(folder, path));
    } catch (error) {
      throw hostFault(`A frame is missing from the black box (${messageOf(error)}). Put it back.`);
    }
    const { width, height, data: rgb } = await decode(file, path);
    if (this.pictures.size >= PICTURES_KEPT) this.pictures.clear();
    this.pictures.set(path, { width, height, rgb });
    return { width, height, rgb };
  }
}

function within(region: Region, bounds: Region): Region {
  const [x, y] = [Math.max(region.x, bounds.x), Math.max(region.y, bounds.y)];
  const width = Math.min(region.x + region.width, bounds.x + bounds.width) - x;
  return { x, y, width, height: Math.min(region.y + region.height, bounds.y + bounds.height) - y };
}

function offsetsIn(picture: Picture, region: Region): number[] {
  const { x, y, width, height } = within(region, wholeOf(picture));
  const length = Math.max(0, width) * Math.max(0, height);
  return Array.from({ length }, (_, at) => ((y + Math.floor(at / width)) * picture.width + x + (at % width)) * 3);
}

function isPlain(picture: Picture, region: Region): boolean {
  const [first = 0, ...others] = offsetsIn(picture, region);
  return others.every((at) => contrast(picture.rgb, at, picture.rgb, first) <= SAME_COLOUR);
}
