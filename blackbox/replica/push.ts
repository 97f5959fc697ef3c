// Copies what is new in one black box to the replica. The manifest goes last, so it names only what is there.
import { join } from 'node:path';
import { sha256 } from '../../host/primitives/files.js';
import { markOf, readLinesBackward } from '../events.js';
import { readRange, sha256OfRange } from '../output.js';
import { filesIn, isDisposable, sizeIn } from '../paths.js';
import { foldEvents } from '../summaries.js';
import type { Ledger } from './ledger.js';
import { manifestKey, PART_BYTES, partKey, sizeOf, type Manifest, type Part } from './manifest.js';
import type { ObjectStore } from './store.js';

const MADE_FROM_FRAME_LOG = /^video\/.*\.(webm|json)$/;

export async function push(store: ObjectStore, ledger: Ledger, job: string, folder: string): Promise<void> {
  const mark = markOf(folder);
  const hasEnded = foldEvents(folder).summary.ending !== undefined;
  const { files: held } = ledger.read(job);
  const manifest: Manifest = { v: 1, files: [] };
  let reached: string | undefined;
  try {
    for (const [path, size] of closedSizes(folder)) {
      const parts = (held[path] = await stillTrue(folder, path, held[path] ?? [], hasEnded));
      for (let start = sizeOf(parts); start < size; start = sizeOf(parts)) {
        const bytes = readRange(folder, path, start, Math.min(size, start + PART_BYTES));
        // A retry has cut off what an attempt that crashed wrote and no event names.
        if (bytes.length === 0) break;
        const part = { sha256: sha256(bytes), bytes: bytes.length };
        await store.put(partKey(job, part), bytes);
        parts.push(part);
      }
      manifest.files.push({ path, parts });
    }
    await store.put(manifestKey(job), Buffer.from(JSON.stringify(manifest)));
    reached = mark;
  } finally {
    ledger.write(job, { mark: reached, files: held });
  }
}

/** Seals are measured first and events next, since each names only what was written before it. */
export function closedSizes(folder: string, onlyEvents = false): Map<string, number> {
  const sizes = new Map<string, number>();
  const chains = filesIn(join(folder, 'events')).map((name) => `events/${name}`);
  for (const path of chains.filter((each) => each.endsWith('.seal'))) sizes.set(path, sizeIn(folder, path));
  for (const path of chains.filter((each) => each.endsWith('.jsonl'))) {
    const [last] = readLinesBackward(join(folder, path));
    sizes.set(path, last?.end ?? 0);
  }
  for (const path of onlyEvents ? ['job.json'] : filesIn(folder))
    if (!path.startsWith('events/') && !isDisposable(path) && !MADE_FROM_FRAME_LOG.test(path))
      sizes.set(path, sizeIn(folder, path));
  return sizes;
}

/**
 * The parts that the file still begins with. A crash can only change its end, so for a job that goes on the last part
 * speaks for the others; one that has ended is compared whole.
 */
async function stillTrue(folder: string, path: string, parts: Part[], compareAll: boolean): Promise<Part[]> {
  const matches = async (part: Part, start: number): Promise<boolean> =>
    (await sha256OfRange(folder, path, start, start + part.bytes)) === part.sha256;
  const last = parts.at(-1);
  if (!last || (!compareAll && (await matches(last, sizeOf(parts) - last.bytes)))) return parts;
  let start = 0;
  for (const [index, part] of parts.entries()) {
    if (!(await matches(part, start))) return parts.slice(0, index);
    start += part.bytes;
  }
  return parts;
}
