// Frames are stored under their hash, so a screen that does not change costs nothing more.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../host/files.js';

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
