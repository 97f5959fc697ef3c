// Brings a copy of a black box up to date: its host lists the files, and the reader fetches what it lacks.
import { randomUUID } from 'node:crypto';
import { closeSync, constants, openSync, renameSync, rmSync, statSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PIECE_BYTES, type Depth, type Piece, type StoredFile } from '../domain/fleet/remote-calls.js';
import { makePrivateFolder } from '../host/primitives/files.js';
import { sha256OfRange } from './output.js';
import { closedSizes } from './replica/push.js';

const WRITER = randomUUID();
const PAGE = 4000;
const PIECES_AT_ONCE = 500;
const NEEDED: Record<Depth, RegExp> = {
  events: /^(job\.json|events\/)/,
  log: /^(job\.json|events\/|output\/)/,
  whole: /^/,
};
/** These are read whole, so half of one must never be seen. */
const WHOLE = /\.(json|seal|png)$/;

/** One page of an original's files. The events come on the first, where they are measured before all that they name. */
export async function listFiles(
  folder: string,
  depth: Depth,
  hasEnded: boolean,
  after?: string,
): Promise<{ files: StoredFile[]; next?: string }> {
  const sizes = [...closedSizes(folder, depth === 'events')].filter(([path]) => NEEDED[depth].test(path));
  const chains = after === undefined ? sizes.filter(([path]) => path.startsWith('events/')) : [];
  const rest = sizes.filter(([path]) => !path.startsWith('events/') && path > (after ?? ''));
  const files: StoredFile[] = [];
  for (const [path, bytes] of [...chains, ...rest.slice(0, PAGE)]) {
    // A frame is named after its content. Any other file may have had its end cut off and written again by a retry.
    const mayDiffer = hasEnded && !path.startsWith('frames/');
    files.push({ path, bytes, sha256: mayDiffer ? await sha256OfRange(folder, path, 0, bytes) : undefined });
  }
  return { files, next: rest.length > PAGE ? files.at(-1)?.path : undefined };
}

/**
 * Makes the files under `folder` the same as those listed, in their order. Several processes may do so at once,
 * because each writes the same bytes to the same places.
 */
export async function copyFiles(
  folder: string,
  files: StoredFile[],
  read: (pieces: Piece[]) => Promise<Buffer[]>,
): Promise<void> {
  const sizeOf = (path: string): number => statSync(join(folder, path), { throwIfNoEntry: false })?.size ?? -1;
  const differs = async ({ path, bytes, sha256 }: StoredFile): Promise<boolean> =>
    sha256 !== undefined && (sizeOf(path) !== bytes || (await sha256OfRange(folder, path, 0, bytes)) !== sha256);
  const fetch = async (wanted: StoredFile[]): Promise<void> => {
    const lengths = new Map(wanted.map(({ path, bytes }) => [path, bytes]));
    const missing = wanted.filter(({ path, bytes }) => sizeOf(path) < bytes);
    const starts = missing.map((file) => ({
      ...file,
      from: WHOLE.test(file.path) ? 0 : Math.max(0, sizeOf(file.path)),
    }));
    for (const pieces of batchesOf(starts)) {
      const contents = await read(pieces);
      for (const [index, piece] of pieces.entries())
        store(join(folder, piece.path), piece, contents[index] ?? Buffer.alloc(0), lengths.get(piece.path) ?? 0);
    }
  };
  await fetch(files);
  const wrong: StoredFile[] = [];
  for (const file of files) if (await differs(file)) wrong.push(file);
  for (const { path } of wrong) rmSync(join(folder, path), { force: true });
  await fetch(wrong);
}

function* batchesOf(files: (StoredFile & { from: number })[]): Generator<Piece[]> {
  let [batch, room] = [[] as Piece[], PIECE_BYTES];
  for (const { path, bytes, from } of files) {
    let start = from;
    do {
      const end = Math.min(bytes, start + room);
      batch.push({ path, start, end });
      [room, start] = [room - (end - start), end];
      if (room > 0 && batch.length < PIECES_AT_ONCE) continue;
      yield batch;
      [batch, room] = [[], PIECE_BYTES];
    } while (start < bytes);
  }
  if (batch.length > 0) yield batch;
}

function store(target: string, { start, end }: Piece, content: Buffer, length: number): void {
  const file = WHOLE.test(target) ? `${target}.${WRITER}.tmp` : target;
  makePrivateFolder(dirname(target));
  const descriptor = openSync(file, constants.O_WRONLY | constants.O_CREAT, 0o600);
  try {
    for (let done = 0; done < content.length;)
      done += writeSync(descriptor, content, done, content.length - done, start + done);
  } finally {
    closeSync(descriptor);
  }
  if (file !== target && end === length) renameSync(file, target);
}
