// Writes that survive a crash: a reader sees the old content or the new, never a part.
import { createHash, randomUUID } from 'node:crypto';
import {
  closeSync,
  createReadStream,
  fsync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { codeOf } from '../../domain/errors.js';

export function makePrivateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** `sync: false` is for what can be worked out again after a power cut. */
export function replaceFile(path: string, content: string | Buffer, { sync = true } = {}): void {
  renameOver(writeBeside(path, content, sync), path);
  if (sync) syncFolder(dirname(path));
}

/** Creates the file whole unless it exists, and says whether this call did. */
export function createFile(path: string, content: string | Buffer): boolean {
  const temporary = writeBeside(path, content, true);
  try {
    linkSync(temporary, path);
    syncFolder(dirname(path));
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(temporary);
  }
}

export function readIfPresent(path: string): Buffer | undefined {
  return ifPresent(() => readFileSync(path));
}

export function listIfPresent(folder: string): string[] {
  return ifPresent(() => readdirSync(folder)) ?? [];
}

/** The names that have the ending, without it. */
export function listStems(folder: string, ending: string): string[] {
  return listIfPresent(folder).flatMap((name) => (name.endsWith(ending) ? name.slice(0, -ending.length) : []));
}

/** 0 for a file that is absent. */
export function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** Reads a file that Checkride wrote itself. One that a power cut left empty counts as absent. */
export function readJson<Value>(path: string): Value | undefined {
  const content = readIfPresent(path);
  return content?.length ? (JSON.parse(content.toString()) as Value) : undefined;
}

export function ifPresent<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** For leftovers that the next caller tries again. */
export async function removeIfPossible(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true }).catch(() => undefined);
}

export function sha256(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

export async function sha256OfFile(path: string, signal?: AbortSignal): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { signal, highWaterMark: 1024 * 1024 }))
    hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** Windows syncs only what is open for writing. */
export async function syncFile(path: string): Promise<void> {
  const file = await open(path, 'r+');
  await file.sync().finally(() => file.close());
}

/** Makes a folder's new entries durable. Windows cannot open a folder, and journals its entries anyway. */
export function syncFolder(path: string): void {
  if (process.platform === 'win32') return;
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** The same off the main thread, for what happens at every step. */
export async function syncFolderAside(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const descriptor = openSync(path, 'r');
  await promisify(fsync)(descriptor).finally(() => closeSync(descriptor));
}

/** Windows refuses while another process, such as a virus scanner or one of our readers, has the target open. */
function renameOver(from: string, to: string): void {
  for (let pauseMs = 5; ; pauseMs *= 2) {
    try {
      return renameSync(from, to);
    } catch (error) {
      const isBusy = process.platform === 'win32' && ['EPERM', 'EACCES', 'EBUSY'].includes(codeOf(error) ?? '');
      if (!isBusy || pauseMs > 1000) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);
    }
  }
}

function writeBeside(path: string, content: string | Buffer, flush: boolean): string {
  makePrivateFolder(dirname(path));
  const temporary = `${path}.${randomUUID()}.tmp`;
  try {
    writeFileSync(temporary, content, { mode: 0o600, flush });
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
  return temporary;
}
