import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listIfPresent } from '../host/primitives/files.js';

/** Removes what a killed process left in a folder: entries with this ending, untouched for `afterMs`. */
export function removeAbandoned(folder: string, afterMs: number, ending = ''): void {
  for (const name of listIfPresent(folder).filter((each) => each.endsWith(ending))) {
    const touched = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - touched > afterMs) rmSync(join(folder, name), { recursive: true, force: true });
  }
}
