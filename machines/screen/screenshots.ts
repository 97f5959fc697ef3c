// Pictures that belong to no black box. Only the newest are kept.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listIfPresent, replaceFile } from '../../host/primitives/files.js';

const KEPT_SCREENSHOTS = 500;

/** Returns the file. */
export function keepScreenshot(parent: string, sha256: string, png: Buffer): string {
  const folder = join(parent, 'screenshots');
  const file = join(folder, `${sha256}.png`);
  replaceFile(file, png, { sync: false });
  prune(folder);
  return file;
}

function prune(folder: string): void {
  const names = listIfPresent(folder);
  if (names.length <= KEPT_SCREENSHOTS * 1.2) return;
  const files = names.map((name) => ({ path: join(folder, name), at: statSync(join(folder, name)).mtimeMs }));
  for (const { path } of files.sort((a, b) => b.at - a.at).slice(KEPT_SCREENSHOTS)) rmSync(path, { force: true });
}
