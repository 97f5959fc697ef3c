// Nothing here blocks the worker, because the folder may be a network share that has stopped answering.
import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { codeOf } from '../../domain/errors.js';
import { tooLarge, type ObjectStore } from './store.js';

const UNFINISHED = '.tmp';

export class FolderStore implements ObjectStore {
  constructor(private readonly root: string) {}

  async put(key: string, bytes: Buffer): Promise<void> {
    const path = join(this.root, key);
    const temporary = `${path}.${randomUUID()}${UNFINISHED}`;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    try {
      await writeFile(temporary, bytes, { mode: 0o600, flush: true });
      await rename(temporary, path);
    } finally {
      await rm(temporary, { force: true });
    }
  }

  async get(key: string, limit: number): Promise<Buffer | undefined> {
    const path = join(this.root, key);
    const stats = await stat(path).catch(unlessAbsent);
    if (stats && stats.size > limit) throw tooLarge(key, limit);
    return stats?.isFile() ? readFile(path) : undefined;
  }

  async list(folder: string): Promise<string[]> {
    const entries = await readdir(join(this.root, folder), { withFileTypes: true }).catch(unlessAbsent);
    return (entries ?? [])
      .flatMap((each) => (each.isFile() && !each.name.endsWith(UNFINISHED) ? each.name : []))
      .sort();
  }
}

function unlessAbsent(error: unknown): undefined {
  if (codeOf(error) === 'ENOENT') return undefined;
  throw error;
}
