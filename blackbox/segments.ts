// A pilot's transcript: numbered segments, each one conversation with the model, one JSON line a record.
// Lines count only once a `pilot.turn` event names their bytes, so a crash in between leaves nothing behind.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Picture } from '../domain/pilot/records.js';
import { createFile, sha256 } from '../host/primitives/files.js';
import { readRange, writeOutput } from './output.js';

export const segmentPath = (number: number): string => `transcript/${String(number).padStart(4, '0')}.jsonl`;

export function readSegment<Line>(folder: string, number: number, end: number): Line[] {
  const lines = readRange(folder, segmentPath(number), 0, end).toString().split('\n');
  return lines.slice(0, -1).map((line) => JSON.parse(line) as Line);
}

export async function appendToSegment(
  folder: string,
  number: number,
  start: number,
  lines: object[],
): Promise<{ start: number; end: number; sha256: string }> {
  const bytes = Buffer.from(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  if (bytes.length > 0) await writeOutput(folder, segmentPath(number), start, bytes);
  return { start, end: start + bytes.length, sha256: sha256(bytes) };
}

/** The API ties a conversation to the exact bytes of its images, so they are stored as they were sent. */
export function storePicture(folder: string, bytes: Buffer, extension: 'png' | 'jpeg'): string {
  const path = `transcript/pictures/${sha256(bytes)}.${extension}`;
  createFile(join(folder, path), bytes);
  return path;
}

export function readPicture(folder: string, { path }: Pick<Picture, 'path'>): Buffer {
  return readFileSync(join(folder, path));
}
