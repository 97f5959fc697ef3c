import { pathToFileURL } from 'node:url';
import { badInput } from '../../domain/errors.js';
import type { GoldenImage } from '../../domain/machine/machine.js';
import { suggestion } from '../../domain/text/spelling.js';
import { clip } from '../../domain/text/format.js';
import { resolvePath } from '../../host/primitives/local-file.js';
import type { Workspace } from '../workspace.js';

/** Only the settings can name an address to download from. */
export function goldenImage({ settings: { images }, folder }: Workspace, name: string): GoldenImage {
  const entry = Object.hasOwn(images, name) ? images[name] : undefined;
  if (!entry) {
    const hint = suggestion(name, Object.keys(images)) || 'Add it there, with its "url" and "sha256".';
    throw badInput(`"${clip(name, 100)}" is not under "images" in checkride.yaml. ${hint}`);
  }
  const url = entry.url ?? pathToFileURL(resolvePath(entry.file ?? '', folder)).href;
  const ending = /\.(ova|iso)$/.exec(new URL(url).pathname.toLowerCase())?.[1] as 'ova' | 'iso' | undefined;
  return { url, sha256: entry.sha256.toLowerCase(), format: entry.format ?? ending ?? 'disk' };
}
