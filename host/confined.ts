import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { CheckrideError } from '../domain/errors.js';
import { clip } from '../domain/text.js';
import { resolvePath } from './local-file.js';

/**
 * Where `path` really leads from `folder`, with every link resolved. It need not exist yet. Refuses one that leaves the
 * folder, or enters a hidden folder in it: tools keep their own code in those, as Vagrant does in `.vagrant.d`.
 */
export function confine(path: string, folder: string): string {
  const root = realpathSync(folder);
  const real = resolveLinks(resolvePath(path, root));
  const inside = real === undefined ? '..' : relative(root, real);
  const parts = inside.split(sep);
  if (real === undefined || isAbsolute(inside) || parts[0] === '..')
    throw new CheckrideError(
      'input',
      `${clip(path, 200)} is outside the project folder ${root}. Use a path inside it.`,
    );
  if (parts.some((part) => part.startsWith('.')))
    throw new CheckrideError('input', `${clip(path, 200)} is hidden. Use a path in which no name begins with a dot.`);
  return real;
}

/** Nothing for a link that leads nowhere, or a path through a file. */
function resolveLinks(path: string): string | undefined {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  } catch {
    return undefined;
  }
  const parent = resolveLinks(dirname(path));
  return parent && join(parent, basename(path));
}
