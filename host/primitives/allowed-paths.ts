// Holds a path against the folders that its author may use. It is asked when a plan is read and again when the file
// is, because a link or a saved value can lead elsewhere by then.
import { isAbsolute, relative, sep } from 'node:path';
import { AccessDenied, type AllowedPaths } from '../../domain/settings/access.js';
import { clip } from '../../domain/text/format.js';
import { resolveLinks } from './links.js';

const EVIDENCE = /^(jobs\/[^/]+\/(files|frames|output|extracted)|machines(\/[^/]+)?\/screenshots|fetched)\//;

/** Only whoever sent a file from another host knows its hash. */
const SENT_FILE = /^parcels\/[\da-f]{64}\/[^/]+$/;

export function holds(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Why the absolute `path` may not be used, or nothing if it may. It need not exist. */
export function objectionTo(path: string, allowed: AllowedPaths | undefined): AccessDenied | undefined {
  if (!allowed) return undefined;
  const refuse = (why: string): AccessDenied => new AccessDenied('forbidden', `${clip(path, 200)} ${why}`);
  const real = resolveLinks(path);
  if (real !== undefined && holds(allowed.home, real)) {
    const inside = relative(allowed.home, real).replaceAll(sep, '/');
    const isOpen = SENT_FILE.test(inside) || (allowed.evidence && EVIDENCE.test(inside));
    return isOpen ? undefined : refuse("is in the engine's home, which only a person on the host may read.");
  }
  if (real === undefined || !allowed.folders.some((folder) => holds(folder, real)))
    return refuse(
      `leads outside the allowed folders (${allowed.folders.join(', ') || 'there are none'}). ` +
        'Use a path inside them, or have a person add its folder under "allowed_folders" in checkride.yaml.',
    );
  return allowed.withheld.some((file) => relative(file, real) === '')
    ? refuse('is the settings, or a key or secret that they name, so only a person on the host may use it as a file.')
    : undefined;
}

export function requireAllowed(path: string, allowed: AllowedPaths | undefined): void {
  const objection = objectionTo(path, allowed);
  if (objection) throw objection;
}
