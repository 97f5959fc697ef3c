// What takes long to download or build, and is the same for every home.
import { mkdirSync, mkdtempSync, existsSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { holding } from './claims.js';
import { listIfPresent, removeIfPossible } from './files.js';

export function cacheFolder(): string {
  const { CHECKRIDE_CACHE } = process.env;
  return CHECKRIDE_CACHE ? resolve(CHECKRIDE_CACHE) : join(platformCacheFolder(), 'checkride');
}

/**
 * Returns the cache's folder `name`, which `build` fills the first time. Of several racing callers one builds and the
 * others call `onWait`. The folder appears only when it is whole, so `build` must not write its path into it.
 */
export async function ensureCached(
  name: string,
  build: (folder: string) => Promise<void>,
  onWait?: () => void,
): Promise<string> {
  const target = join(cacheFolder(), name);
  if (existsSync(target)) return target;
  const workshop = join(cacheFolder(), 'building', name);
  const attempts = join(workshop, 'attempts');
  mkdirSync(attempts, { recursive: true });
  const buildOnce = async (): Promise<void> => {
    if (existsSync(target)) return;
    for (const leftover of listIfPresent(attempts)) await removeIfPossible(join(attempts, leftover));
    // A folder of its own, because the children of a killed builder may still be writing to theirs.
    const attempt = mkdtempSync(join(attempts, 'a'));
    try {
      await build(attempt);
      renameSync(attempt, target);
    } finally {
      await removeIfPossible(attempt);
    }
  };
  await holding(join(workshop, 'lock'), buildOnce, onWait);
  return target;
}

function platformCacheFolder(): string {
  const { LOCALAPPDATA, XDG_CACHE_HOME } = process.env;
  if (process.platform === 'win32') return join(LOCALAPPDATA ?? join(homedir(), 'AppData', 'Local'), 'cache');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Caches');
  return XDG_CACHE_HOME && isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(homedir(), '.cache');
}
