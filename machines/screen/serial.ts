// The serial port's log, by byte cursor. It is a file on the host, so it can be read after the VM has gone.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { machineFault } from '../../domain/errors.js';
import { ifPresent, readJson, replaceFile, sizeOf } from '../../host/primitives/files.js';
import type { Machine } from '../machine.js';

export interface SerialChunk {
  bytes: Buffer;
  /** Where `bytes` start. It is 0 if the log has begun again since the cursor was given. */
  start: number;
  size: number;
}

/** Notes where the log of the next boot starts, so that a wait does not take the last boot's prompt for this one's. */
export async function markSerial(machine: Machine): Promise<void> {
  const log = machine.spec.driver && (await machine.driver.serial?.log());
  if (log) replaceFile(join(machine.folder, 'serial.json'), JSON.stringify({ ...log, offset: sizeOf(log.path) }));
}

export async function serialLog({
  driver,
  folder,
  name,
}: Machine): Promise<{ path: string; bootStart: number; end: number }> {
  const log = await driver.serial?.log();
  if (!log) {
    throw machineFault(`${name} has no serial port that writes to a file. ${driver.serial?.fix ?? ''}`.trim());
  }
  const mark = readJson<typeof log & { offset: number }>(join(folder, 'serial.json'));
  const bootStart = mark?.path === log.path && mark.generation === log.generation ? mark.offset : 0;
  return { path: log.path, bootStart, end: sizeOf(log.path) };
}

export function readSerial(path: string, cursor: number, limit: number): SerialChunk {
  const descriptor = ifPresent(() => openSync(path, 'r'));
  if (descriptor === undefined) return { bytes: Buffer.alloc(0), start: 0, size: 0 };
  try {
    const { size } = fstatSync(descriptor);
    const start = cursor > size ? 0 : cursor;
    const bytes = Buffer.allocUnsafe(Math.min(limit, size - start));
    return { bytes: bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start)), start, size };
  } finally {
    closeSync(descriptor);
  }
}
