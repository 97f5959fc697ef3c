// Brings black boxes back from a replica. Other hosts write there too, so it is read like an archive from elsewhere.
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { JOB_ID } from '../../domain/job/job.js';
import { formatBytes } from '../../domain/text/format.js';
import { makePrivateFolder, sha256 } from '../../host/primitives/files.js';
import { ARCHIVE_LIMITS } from '../archive.js';
import { isDisposable } from '../paths.js';
import { childrenIn } from '../verify/family.js';
import { MANIFEST_BYTES, manifestKey, manifestSchema, partKey, sizeOf, type Manifest } from './manifest.js';
import type { ObjectStore } from './store.js';

/** Writes a folder for the job and each below it. Returns them, parents first, or none if the replica lacks it. */
export async function pull(store: ObjectStore, root: string, into: string, maxBytes: number): Promise<string[]> {
  const [wanted, pulled] = [new Set([root]), [] as string[]];
  let [bytes, entries] = [0, 0];
  for (const job of wanted) {
    const manifest = JOB_ID.test(job) ? await readManifest(store, job) : undefined;
    if (!manifest) continue;
    const files = manifest.files.filter(({ path }) => !isDisposable(path));
    if ((entries += files.length) > ARCHIVE_LIMITS.entries)
      throw new Error(`it has more than ${ARCHIVE_LIMITS.entries} files`);
    if ((bytes += sizeOf(files.flatMap(({ parts }) => parts))) > maxBytes)
      throw new Error(`it has more than ${formatBytes(maxBytes)}; if you trust it, raise the limit with --max-size`);
    for (const file of files) {
      const target = join(into, job, file.path);
      makePrivateFolder(dirname(target));
      await writeFile(target, download(store, job, file), { flag: 'wx', mode: 0o600, flush: true });
    }
    pulled.push(job);
    for (const child of childrenIn(join(into, job)).keys()) wanted.add(child);
  }
  return pulled;
}

async function readManifest(store: ObjectStore, job: string): Promise<Manifest | undefined> {
  const stored = await store.get(manifestKey(job), MANIFEST_BYTES);
  try {
    return stored && manifestSchema.parse(JSON.parse(stored.toString()));
  } catch {
    throw new Error(`${manifestKey(job)} is damaged, or a newer release wrote it`);
  }
}

async function* download(store: ObjectStore, job: string, file: Manifest['files'][number]): AsyncGenerator<Buffer> {
  for (const part of file.parts) {
    const bytes = await store.get(partKey(job, part), part.bytes);
    if (!bytes || sha256(bytes) !== part.sha256)
      throw new Error(`${partKey(job, part)}, a part of ${file.path}, was ${bytes ? 'changed' : 'removed'}`);
    yield bytes;
  }
}
