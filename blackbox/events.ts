import { closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { hostFault } from '../domain/errors.js';
import { EVENT_FORMAT, type JobEvent } from '../domain/job/event.js';
import { ifPresent, listIfPresent, sha256 } from '../host/primitives/files.js';

export interface StoredLine {
  bytes: Buffer;
  /** The offset just past its line break. */
  end: number;
}

const CHUNK_BYTES = 64 * 1024;
const EXTENSION = '.jsonl';

export function streamFile(folder: string, stream: string): string {
  return join(folder, 'events', stream + EXTENSION);
}

export function streamsIn(folder: string): string[] {
  const files = listIfPresent(join(folder, 'events')).filter((name) => name.endsWith(EXTENSION));
  return files.map((name) => name.slice(0, -EXTENSION.length)).sort();
}

/** Every change of a black box comes with an event, so the events and their seals stand for all of it. */
export function markOf(folder: string): string {
  const stateOf = (name: string): string => {
    const stats = statSync(join(folder, 'events', name), { throwIfNoEntry: false });
    return `${name}:${stats?.size}:${stats?.mtimeMs}`;
  };
  return listIfPresent(join(folder, 'events')).sort().map(stateOf).join(' ');
}

/** The hash of each stream's last event. */
export function headsOf(folder: string): Record<string, string> {
  const lastOf = (stream: string): [string, string][] => {
    const [last] = readLinesBackward(streamFile(folder, stream));
    return last ? [[stream, sha256(last.bytes)]] : [];
  };
  return Object.fromEntries(streamsIn(folder).flatMap(lastOf));
}

/** Whole lines from `offset` on. A last line with no line break is being written, or was torn by a crash. */
export function* readLines(file: string, offset = 0): Generator<StoredLine> {
  const descriptor = ifPresent(() => openSync(file, 'r'));
  if (descriptor === undefined) return;
  try {
    let pending = Buffer.alloc(0);
    for (let start = offset; ;) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = readSync(descriptor, chunk, 0, CHUNK_BYTES, start + pending.length);
      if (length === 0) return;
      pending = Buffer.concat([pending, chunk.subarray(0, length)]);
      for (let cut = pending.indexOf(0x0a); cut >= 0; cut = pending.indexOf(0x0a)) {
        start += cut + 1;
        yield { bytes: pending.subarray(0, cut), end: start };
        pending = pending.subarray(cut + 1);
      }
    }
  } finally {
    closeSync(descriptor);
  }
}

/** The whole lines that end at or before `offset`, last first. */
export function* readLinesBackward(file: string, offset = Infinity): Generator<StoredLine> {
  const descriptor = ifPresent(() => openSync(file, 'r'));
  if (descriptor === undefined) return;
  try {
    let pending = Buffer.alloc(0);
    for (let start = Math.min(offset, fstatSync(descriptor).size); start > 0;) {
      const chunk = Buffer.alloc(Math.min(CHUNK_BYTES, start));
      start -= chunk.length;
      readSync(descriptor, chunk, 0, chunk.length, start);
      pending = Buffer.concat([chunk, pending]);
      for (let cut = pending.lastIndexOf(0x0a); cut >= 0;) {
        const before = cut === 0 ? -1 : pending.lastIndexOf(0x0a, cut - 1);
        // The line may begin in a chunk that is still to be read.
        if (before < 0 && start > 0) break;
        yield { bytes: pending.subarray(before + 1, cut), end: start + cut + 1 };
        pending = pending.subarray(0, before + 1);
        cut = before;
      }
    }
  } finally {
    closeSync(descriptor);
  }
}

/** `undefined` for a damaged line, so that the rest of the evidence still opens. */
export function parseEvent(line: Buffer, file: string): JobEvent | undefined {
  let event: JobEvent | null;
  try {
    event = JSON.parse(line.toString()) as JobEvent | null;
  } catch {
    return undefined;
  }
  if (event && event.v > EVENT_FORMAT) {
    throw hostFault(`${file} has format ${event.v}, and this release reads up to ${EVENT_FORMAT}. Upgrade Checkride.`);
  }
  return event?.v ? event : undefined;
}

/** How far each stream has been read. */
export type Cursor = Record<string, number>;

/** The events after `cursor`, which moves past each one as it is yielded. */
export function* readEvents(folder: string, cursor: Cursor = {}): Generator<JobEvent> {
  for (const stream of streamsIn(folder)) {
    const file = streamFile(folder, stream);
    for (const { bytes, end } of readLines(file, cursor[stream])) {
      const event = parseEvent(bytes, file);
      cursor[stream] = end;
      if (event) yield event;
    }
  }
}
