import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** Where a path really leads. It need not exist. Nothing for a link that leads nowhere, or a path through a file. */
export function resolveLinks(path: string): string | undefined {
  try {
    // The native one also gives a name's own letter case and its long form, where the file system takes others.
    if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  } catch {
    return undefined;
  }
  const parent = dirname(path) === path ? undefined : resolveLinks(dirname(path));
  return parent && join(parent, basename(path));
}
