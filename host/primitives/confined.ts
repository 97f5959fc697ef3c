import { realpathSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';
import { badInput } from '../../domain/errors.js';
import { clip } from '../../domain/text/format.js';
import { resolveLinks } from './links.js';
import { resolvePath } from './local-file.js';

/**
 * Where `path` really leads from `folder`, with every link resolved. It need not exist yet. Refuses one that leaves the
 * folder, or enters a hidden folder in it: tools keep their own code in those, as Vagrant does in `.vagrant.d`.
 */
export function confine(path: string, folder: string): string {
  const root = realpathSync.native(folder);
  const real = resolveLinks(resolvePath(path, root));
  const inside = real === undefined ? '..' : relative(root, real);
  const parts = inside.split(sep);
  if (real === undefined || isAbsolute(inside) || parts[0] === '..')
    throw badInput(`${clip(path, 200)} is outside the project folder ${root}. Use a path inside it.`);
  if (parts.some((part) => part.startsWith('.')))
    throw badInput(`${clip(path, 200)} is hidden. Use a path in which no name begins with a dot.`);
  return real;
}
