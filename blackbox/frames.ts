// Frames are stored under their hash, so a screen that does not change costs nothing more.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { EventOf } from '../domain/job/event.js';
import { replaceFile } from '../host/primitives/files.js';

/** Relative to the black box. */
export function framePath(sha256: string): string {
  return `frames/${sha256}.png`;
}

/** Returns the file, which is on disk before any event names it. */
export function writeFrame(folder: string, sha256: string, png: Buffer): string {
  const file = join(folder, framePath(sha256));
  if (!existsSync(file)) replaceFile(file, png);
  return file;
}

/** Whether a frame can stand for what its step saw. */
export function showsWholeScreen({ name, frame_id }: EventOf<'frame'>): boolean {
  // An id with a region in it is of a part of the screen, unless the region is all of it.
  return name !== 'alarm' && /^\w+-0-(\d+x\d+)(-0\.0\.\1-.*)?$/.test(frame_id);
}
