// Stored command output. It can be any size and any bytes, so nothing here holds a whole file without a limit.
import { createHash } from 'node:crypto';
import { closeSync, constants, createReadStream, ftruncateSync, openSync, readFileSync, readSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { OutputFile } from '../domain/job/outcome.js';
import { makePrivateFolder, sha256, sha256OfFile, syncFolderAside } from '../host/primitives/files.js';

// Most output is a line or two, for which a stream costs more than the work.
const SHORT_BYTES = 64 * 1024;

/** Writes at `offset` and drops what lay beyond it, which an attempt that crashed may have written but not recorded. */
export async function writeOutput(folder: string, path: string, offset: number, bytes: Buffer): Promise<void> {
  const file = join(folder, path);
  if (offset === 0) makePrivateFolder(dirname(file));
  const handle = await open(file, constants.O_WRONLY | constants.O_CREAT, 0o600);
  try {
    for (let written = 0; written < bytes.length;) {
      written += (await handle.write(bytes, written, bytes.length - written, offset + written)).bytesWritten;
    }
    ftruncateSync(handle.fd, offset + bytes.length);
    await Promise.all([handle.datasync(), offset === 0 && syncFolderAside(dirname(file))]);
  } finally {
    await handle.close();
  }
}

export async function describeOutput(folder: string, path: string, bytes: number): Promise<OutputFile> {
  if (bytes === 0) return { bytes };
  const file = join(folder, path);
  return { path, bytes, sha256: bytes <= SHORT_BYTES ? sha256(readFileSync(file)) : await sha256OfFile(file) };
}

export function readRange(folder: string, path: string, start: number, end: number): Buffer {
  const descriptor = openSync(join(folder, path), 'r');
  try {
    const bytes = Buffer.allocUnsafe(end - start);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
  } finally {
    closeSync(descriptor);
  }
}

/** At most the last `limit` bytes, as text that starts on a whole character. */
export function readTail(folder: string, { path, bytes }: OutputFile, limit: number): string {
  if (path === undefined) return '';
  const tail = readRange(folder, path, Math.max(0, bytes - limit), bytes);
  const start = bytes > limit ? tail.subarray(0, 4).findIndex((byte) => (byte & 0xc0) !== 0x80) : 0;
  return tail.subarray(Math.max(0, start)).toString();
}

export async function outputIncludes(folder: string, { path }: OutputFile, text: string): Promise<boolean> {
  if (path === undefined) return false;
  const needle = Buffer.from(text);
  let window = Buffer.alloc(0);
  for await (const chunk of createReadStream(join(folder, path), { highWaterMark: 256 * 1024 })) {
    window = Buffer.concat([window.subarray(-needle.length), chunk as Buffer]);
    if (window.includes(needle)) return true;
  }
  return false;
}

export async function sha256OfRange(folder: string, path: string, start: number, end: number): Promise<string> {
  const hash = createHash('sha256');
  if (end <= start) return hash.digest('hex');
  for await (const chunk of createReadStream(join(folder, path), { start, end: end - 1 })) hash.update(chunk as Buffer);
  return hash.digest('hex');
}
