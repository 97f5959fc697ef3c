// Golden images, kept in the home under their SHA-256. A file has that name only once its content has been checked.
import { chmodSync, createReadStream, createWriteStream, existsSync, renameSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { badInput, CheckrideError, codeOf, hostFault, messageOf } from '../../domain/errors.js';
import type { GoldenImage } from '../../domain/machine/machine.js';
import { holding } from '../primitives/claims.js';
import { makePrivateFolder, sha256OfFile, sizeOf, syncFile } from '../primitives/files.js';
import type { Home } from './home.js';
import { abortable, backoff, sleep } from '../primitives/waiting.js';

export interface Fetching {
  signal: AbortSignal;
  onProgress(bytes: number, total?: number): void;
}

/** VirtualBox goes by the ending. */
const ENDINGS = { disk: 'img', ova: 'ova', iso: 'iso' };
const SILENCE_MS = 60_000;
const FRUITLESS_TRIES = 8;
const WORTH_RETRYING = [408, 425, 429, 500, 502, 503, 504];

export function imagePath(home: Home, { sha256, format }: GoldenImage): string {
  return home.path('images', `${sha256}.${ENDINGS[format]}`);
}

/** How much of the image this host has. */
export function imageState(home: Home, image: GoldenImage): { state: 'ready' | 'partial' | 'remote'; bytes: number } {
  const path = imagePath(home, image);
  if (existsSync(path)) return { state: 'ready', bytes: sizeOf(path) };
  const bytes = sizeOf(`${path}.part`);
  return { state: bytes > 0 ? 'partial' : 'remote', bytes };
}

/** Goes on from whatever an earlier call left, also one of another job or a dead worker. */
export async function ensureImage(home: Home, image: GoldenImage, fetching: Fetching): Promise<string> {
  const path = imagePath(home, image);
  const part = `${path}.part`;
  makePrivateFolder(home.path('images'));
  const obtain = async (): Promise<void> => {
    // The bytes that were there may be of another version of the file, so they get the blame once.
    for (let isResumed = sizeOf(part) > 0; !existsSync(path); isResumed = false) {
      await (image.url.startsWith('file:') ? copy : download)(image.url, part, fetching);
      const found = await sha256OfFile(part, fetching.signal);
      if (found === image.sha256) return keep(part, path);
      rmSync(part);
      if (isResumed) continue;
      throw badInput(
        `${image.url} has the SHA-256 ${found}, not ${image.sha256}, so it was thrown away. Check its entry under "images".`,
      );
    }
  };
  await abortable(holding(home.path('images', 'locks', image.sha256), obtain), fetching.signal);
  return path;
}

async function keep(part: string, path: string): Promise<void> {
  await syncFile(part);
  chmodSync(part, 0o400);
  renameSync(part, path);
}

async function copy(url: string, part: string, { signal }: Fetching): Promise<void> {
  const file = fileURLToPath(url);
  if (!existsSync(file)) throw badInput(`There is no file ${file}. Check its entry under "images".`);
  await pipeline(createReadStream(file), createWriteStream(part), { signal });
}

async function download(url: string, part: string, fetching: Fetching): Promise<void> {
  const pause = backoff(200, 10_000);
  for (let [fruitless, most] = [0, sizeOf(part)]; ; await sleep(pause(), fetching.signal)) {
    try {
      return await downloadRest(url, part, fetching);
    } catch (error) {
      fetching.signal.throwIfAborted();
      if (error instanceof CheckrideError || codeOf(error) === 'ENOSPC') throw error;
      fruitless = sizeOf(part) > most ? 0 : fruitless + 1;
      most = Math.max(most, sizeOf(part));
      if (fruitless < FRUITLESS_TRIES) continue;
      const cause = messageOf(error instanceof Error && error.cause ? error.cause : error);
      throw hostFault(`${url} could not be downloaded: ${cause}. Try again, and it goes on from where it is.`);
    }
  }
}

async function downloadRest(url: string, part: string, fetching: Fetching): Promise<void> {
  const have = sizeOf(part);
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(new Error(`nothing came for ${SILENCE_MS / 1000} s`)), SILENCE_MS);
  const signal = AbortSignal.any([fetching.signal, silence.signal]);
  try {
    const headers = { 'accept-encoding': 'identity', ...(have > 0 && { range: `bytes=${have}-` }) };
    const response = await fetch(url, { headers, signal });
    const { status, body } = response;
    if (!response.ok || !body) {
      await body?.cancel();
      // There is nothing past what we have.
      if (status === 416 && have > 0) return;
      if (WORTH_RETRYING.includes(status)) throw new Error(`the server answered ${status}`);
      throw badInput(`${url} answered ${status}. Check its entry under "images".`);
    }
    // A server that knows no ranges sends it all again.
    let bytes = status === 206 ? have : 0;
    const length = response.headers.get('content-length');
    const total = length === null ? undefined : bytes + Number(length);
    const file = await open(part, status === 206 ? 'a' : 'w', 0o600);
    try {
      for await (const chunk of body as AsyncIterable<Uint8Array>) {
        await file.writeFile(chunk);
        timer.refresh();
        fetching.onProgress((bytes += chunk.length), total);
      }
    } finally {
      await file.close();
    }
  } finally {
    clearTimeout(timer);
  }
}
