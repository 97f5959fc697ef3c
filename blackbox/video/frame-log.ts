// A frame log is what a camera saw of one screen: for each change, a line of JSON and then an image of what changed.
// It only grows, so a crash can tear its last record and nothing else.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { z } from 'zod';
import { ifPresent, sha256 } from '../../host/primitives/files.js';

const side = z.int().min(0).max(8192);
const headerSchema = z
  .object({
    /** Milliseconds since 1970. */
    at: z.int().min(0).max(8.64e15),
    /** Both are 0 while the machine is off or shows nothing. */
    width: side,
    height: side,
    /** Where the image goes. Its transparent pixels leave the picture as it was. */
    region: z.object({ x: side, y: side, width: side, height: side }),
    /** It needs no earlier record. */
    key: z.boolean(),
    /** How many pixels it paints. */
    changed: z.int().min(0),
    bytes: z.int().min(0),
  })
  .refine(({ width, height, region }) => region.x + region.width <= width && region.y + region.height <= height);

export type StillHeader = z.infer<typeof headerSchema>;

export interface Still extends StillHeader {
  /** The offset just past its image. */
  end: number;
}

const HEADER_BYTES = 256;
// A clock, a spinner or a typed letter.
const SLIGHT_SHARE = 0.005;

/** Relative to the black box, and without an extension. A machine may have any name, and a file may not. */
export function videoStem(machine: string): string {
  const isPlain = /^[a-z\d_-]{1,60}$/.test(machine) && !/^(con|prn|aux|nul|com\d|lpt\d)$/.test(machine);
  return `video/${isPlain ? machine : `${machine.replace(/[^\w-]+/g, '_').slice(0, 40)}-${sha256(machine).slice(0, 8)}`}`;
}

export const frameLogPath = (machine: string): string => `${videoStem(machine)}.reel`;

/** It only says that the screen was looked at, and was the same. */
export const isConfirmation = ({ key, bytes }: StillHeader): boolean => !key && bytes === 0;

export function isSlight({ changed, width, height }: StillHeader): boolean {
  return changed < width * height * SLIGHT_SHARE;
}

/** Every whole record, without its image. It stops at one that is torn or still being written. */
export function readStills(file: string): Still[] {
  const descriptor = ifPresent(() => openSync(file, 'r'));
  if (descriptor === undefined) return [];
  try {
    const { size } = fstatSync(descriptor);
    const stills: Still[] = [];
    const buffer = Buffer.alloc(HEADER_BYTES);
    for (let offset = 0; ;) {
      const read = buffer.subarray(0, readSync(descriptor, buffer, 0, HEADER_BYTES, offset));
      const cut = read.indexOf(0x0a);
      const header = cut < 0 ? undefined : parseHeader(read.toString('utf8', 0, cut));
      if (!header || offset + cut + 1 + header.bytes > size) return stills;
      offset += cut + 1 + header.bytes;
      stills.push({ ...header, end: offset });
    }
  } finally {
    closeSync(descriptor);
  }
}

/** The index of the still that was on the screen at a time, or -1 before the first. */
export function stillAt(stills: Still[], at: number): number {
  let [low, high] = [0, stills.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((stills[middle]?.at ?? 0) <= at) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function parseHeader(line: string): StillHeader | undefined {
  try {
    return headerSchema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
