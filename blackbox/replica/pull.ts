// Brings black boxes back from a replica. Other hosts write there too, so it is read like an archive from elsewhere.
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { formatBytes } from '../../domain/text/format.js';
import { makePrivateFolder, sha256 } from '../../host/primitives/files.js';
import { ARCHIVE_LIMITS } from '../archive.js';
import { isDisposable } from '../paths.js';
import { childrenIn } from '../verify/family.js';
import { MANIFEST_BYTES, manifestKey, manifestSchema, partKey, sizeOf, type Manifest } from './manifest.js';
import type { ObjectStore } from './store.js';

export interface Pulling {
  /** Gets a folder for each job. */
  into: string;
  maxBytes: number;
  isJobId: (name: string) => boolean;
}

/** Returns the job and those below it, each after its parent, or none if the replica does not have the job. */
export async function pull(store: ObjectStore, root: string, { into, maxBytes, isJobId }: Pulling): Promise<string[]> {
  const [wanted, pulled] = [new Set([root]), [] as string[]];
  let [bytes, entries] = [0, 0];
  for (const job of wanted) {
    const manifest = isJobId(job) ? await readManifest(store, job) : undefined;
    if (!manifest) continue;
    const files = manifest.files.filter(({ path }) => !isDisposable(path));
    if ((entries += files.length) > ARCHIVE_LIMITS.entries)
      throw new Error(`it has more than ${ARCHIVE_LIMITS.entries} files`);
    if ((bytes += sizeOf(files.flatMap(({ parts }) => parts))) > maxBytes)
      throw new Error(`it has more than ${formatBytes(maxBytes)}; if you trust it, raise the limit with --max-size`);
    for (const file of files) await download(store, job, file, join(into, job, file.path));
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

async function download(
  store: ObjectStore,
  job: string,
  { path, parts }: Manifest['files'][number],
  target: string,
): Promise<void> {
  makePrivateFolder(dirname(target));
  const file = await open(target, 'wx', 0o600);
  try {
    for (const part of parts) {
      const bytes = await store.get(partKey(job, part), part.bytes);
      if (!bytes || sha256(bytes) !== part.sha256)
        throw new Error(`${partKey(job, part)}, a part of ${path}, was ${bytes ? 'changed' : 'removed'}`);
      await file.appendFile(bytes);
    }
    await file.sync();
  } finally {
    await file.close();
  }
}
