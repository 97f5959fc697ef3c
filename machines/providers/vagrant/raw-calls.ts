import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { RawCall } from '../../../domain/scripts/raw-commands.js';
import { listIfPresent, readIfPresent } from '../../../host/primitives/files.js';
import { resolveLinks } from '../../../host/primitives/links.js';
import { resolvePath } from '../../../host/primitives/local-file.js';
import type { HeldMachine } from '../provider.js';

/** These take no machine, and so no machine's lock. */
const HARMLESS = /^(box|cloud|global-status|help|init|list-commands|login|plugin|validate|version)$/;

export function isAimedAt({ machine, aliases }: HeldMachine, { args, folders }: RawCall, cwd: string): boolean {
  const [verb, ...words] = args.filter((word) => !word.startsWith('-'));
  if (verb === undefined || HARMLESS.test(verb) || args.some((word) => /^(-h|--help)$/.test(word))) return false;
  const dir = vagrantFolderFrom(folders.reduce((from, folder) => resolvePath(folder, from), cwd));
  if (dir === undefined) return false;
  const marks = join(dir, '.vagrant', 'machines');
  const idOf = (name: string): string =>
    readIfPresent(join(marks, name, 'virtualbox', 'id'))
      ?.toString()
      .trim() ?? '';
  const known = listIfPresent(marks);
  const isHere = machine.vagrant && relative(machine.vagrant.dir, dir) === '';
  const own = isHere ? machine.vagrant?.name : known.find((name) => aliases.includes(idOf(name)));
  // With no machine named, Vagrant takes all of the folder's.
  return own !== undefined && (words.includes(own) || !words.some((word) => known.includes(word)));
}

function vagrantFolderFrom(folder: string): string | undefined {
  if (['Vagrantfile', 'vagrantfile'].some((name) => existsSync(join(folder, name)))) return resolveLinks(folder);
  return dirname(folder) === folder ? undefined : vagrantFolderFrom(dirname(folder));
}
