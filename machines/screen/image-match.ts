// Finds a reference image on a screen, at its own scale.
import { readFileSync, statSync } from 'node:fs';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { badInput } from '../../domain/errors.js';
import { contains, type Region, type Size } from '../../domain/screen/frame.js';
import { commonest, contrast, decode, type Picture } from './picture.js';

export interface Reference extends Size {
  rgba: Buffer;
  /** The pixels that count, by index: those that stand out from the background, and the rest. */
  detail: number[];
  background: number[];
}

export interface ImageMatch extends Region {
  score: number;
}

export interface Searched {
  picture: Picture;
  matches: Region[];
}

export const DEFAULT_THRESHOLD = 0.97;
/** Two pixels whose colours are this close are the same. */
const TOLERANCE = 24;
const PROBES = 24;
const MOST_MATCHES = 50;
const LARGEST_FILE = 32 * 1024 * 1024;
const TURN_MS = 20;

/** Transparent pixels are left out, like those under `mask`. */
export async function loadReference(path: string, mask: Region[] = []): Promise<Reference> {
  if (statSync(path).size > LARGEST_FILE)
    throw badInput(`${path} is past the limit of 32 MiB for a reference image. Crop it.`);
  return referenceOf(readFileSync(path), path, mask);
}

/** `path` is how a refusal calls it. */
export async function referenceOf(file: Buffer, path: string, mask: Region[] = []): Promise<Reference> {
  const { width, height, data: rgba } = await decode(file, path, true);
  const counted: number[] = [];
  for (let index = 0; index < width * height; index++) {
    const point = { x: index % width, y: Math.floor(index / width) };
    if ((rgba[index * 4 + 3] ?? 0) >= 128 && !mask.some((region) => contains(region, point))) counted.push(index);
  }
  if (counted.length === 0) throw badInput(`All of ${path} is masked or transparent, so it would match any screen.`);
  const usual = commonest(
    rgba,
    counted.map((index) => index * 4),
  );
  const standsOut = (index: number): boolean => contrast(rgba, index * 4, rgba, usual) > TOLERANCE;
  return { width, height, rgba, detail: counted.filter(standsOut), background: counted.filter((at) => !standsOut(at)) };
}

/**
 * In reading order. The score is 1 less the pixels that differ as a share of the reference's detail, not of its area:
 * a wide plain margin must not make two different words look alike. With an `earlier` search for the same, only what
 * has changed since is searched again.
 */
export async function findImage(
  picture: Picture,
  reference: Reference,
  threshold: number,
  earlier?: Searched,
): Promise<ImageMatch[]> {
  const { width, height, rgba, detail, background } = reference;
  const weight = detail.length || background.length;
  const allowed = Math.floor((1 - threshold) * weight + 1e-9);
  const comparer = (indexes: number[]): ((origin: number, limit: number) => number) => {
    const own = Int32Array.from(indexes, (index) => index * 4);
    const theirs = Int32Array.from(
      indexes,
      (index) => (Math.floor(index / width) * picture.width + (index % width)) * 3,
    );
    return (origin, limit) => countDifferences(picture.rgb, origin, theirs, rgba, own, limit);
  };
  // A few pixels of each kind rule out nearly every place.
  const [inDetail, inBackground] = [comparer(spread(detail)), comparer(spread(background))];
  const probeLimit = Math.min(allowed, 2 + Math.ceil(2 * PROBES * (1 - threshold)));
  const inAll = comparer([...detail, ...background]);

  const mayMatchAt = rowsWorthSearching(picture, height, earlier);
  const matches: ImageMatch[] = [];
  let turnEnds = performance.now() + TURN_MS;
  for (let y = 0; y + height <= picture.height && matches.length < MOST_MATCHES; y++) {
    if (!mayMatchAt(y)) continue;
    for (let x = 0; x + width <= picture.width; x++) {
      const origin = (y * picture.width + x) * 3;
      if (inDetail(origin, probeLimit) > probeLimit || inBackground(origin, probeLimit) > probeLimit) continue;
      // Every job shares the worker's one thread.
      if (performance.now() > turnEnds) turnEnds = (await yieldTurn(), performance.now() + TURN_MS);
      const rival = matches.find((match) => Math.abs(match.x - x) < width && y - match.y < height);
      if (rival?.score === 1) continue;
      const differing = inAll(origin, allowed);
      if (differing > allowed) continue;
      const match = { x, y, width, height, score: 1 - differing / weight };
      if (!rival) matches.push(match);
      else if (match.score > rival.score) Object.assign(rival, match);
    }
  }
  return matches;
}

/** Whether a match may have its top in a row: near one that there was, or where a row that it covers has changed. */
function rowsWorthSearching({ rgb, width }: Picture, height: number, earlier?: Searched): (y: number) => boolean {
  const isComparable = earlier?.picture.width === width && earlier.picture.rgb.length === rgb.length;
  if (!isComparable || earlier.matches.length >= MOST_MATCHES) return () => true;
  return (y) => {
    const [start, end] = [y * width * 3, (y + height) * width * 3];
    const isNear = earlier.matches.some((match) => Math.abs(match.y - y) <= height);
    return isNear || rgb.compare(earlier.picture.rgb, start, end, start, end) !== 0;
  };
}

function countDifferences(
  rgb: Buffer,
  origin: number,
  theirs: Int32Array,
  rgba: Buffer,
  own: Int32Array,
  limit: number,
): number {
  let count = 0;
  for (let at = 0; at < own.length && count <= limit; at++)
    if (contrast(rgb, origin + (theirs[at] ?? 0), rgba, own[at] ?? 0) > TOLERANCE) count++;
  return count;
}

// Steps of the golden ratio never fall into one row or column.
function spread(indexes: number[]): number[] {
  if (indexes.length <= PROBES) return indexes;
  return Array.from({ length: PROBES }, (_, at) => indexes[Math.floor(((at * 0.618034) % 1) * indexes.length)] ?? 0);
}
