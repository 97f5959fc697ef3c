// Private folders outside the home, which is backed up and exported, for what cannot be masked and is soon removed.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listIfPresent, removeIfPossible } from './files.js';
import { identify } from './processes.js';

const PREFIX = 'checkride-scratch-';

export async function withScratchFolder<Value>(work: (folder: string) => Promise<Value>): Promise<Value> {
  // Each name has its maker's pid, so what a dead worker left can be told. Another user's cannot be removed.
  const isLeftOver = (name: string): boolean =>
    name.startsWith(PREFIX) && !identify(parseInt(name.slice(PREFIX.length)));
  for (const name of listIfPresent(tmpdir()).filter(isLeftOver)) await removeIfPossible(join(tmpdir(), name));
  const folder = mkdtempSync(join(tmpdir(), `${PREFIX}${process.pid}-`));
  try {
    return await work(folder);
  } finally {
    await removeIfPossible(folder);
  }
}
