// A shell script that fills a folder, run once and cached under a hash of everything that it reads.
import { closeSync, openSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { hostFault } from '../domain/errors.js';
import { clipStart } from '../domain/text/format.js';
import { cacheFolder, ensureCached } from '../host/primitives/cache.js';
import { readIfPresent, sha256 } from '../host/primitives/files.js';
import { ensureSystemPackages } from './system-packages.js';

export interface Recipe {
  /** Names the cache's folder and the log. */
  name: string;
  /** How messages name the product. */
  title: string;
  /** Takes the folder to fill, then `args`. */
  script: string;
  args?: string[];
  /** The other files and folders that the script reads. */
  inputs: string[];
  /** The system packages that the script runs. */
  tools: string[];
  /** A rough figure for the person who waits. */
  takes: string;
}

const BUILD_TIMEOUT_MS = 60 * 60_000;

/** Returns the filled folder. */
export function ensureBuilt(recipe: Recipe, say: (line: string) => void): Promise<string> {
  const release = /^VERSION_CODENAME=.*/m.exec(readIfPresent('/etc/os-release')?.toString() ?? '')?.[0];
  const hash = sha256(JSON.stringify([release, recipe.args, [recipe.script, ...recipe.inputs].map(fingerprint)]));
  return ensureCached(
    `${recipe.name}-${hash.slice(0, 12)}`,
    (folder) => build(recipe, folder, say),
    () => say(`Waiting for another process, which is building ${recipe.title}`),
  );
}

async function build(recipe: Recipe, folder: string, say: (line: string) => void): Promise<void> {
  await ensureSystemPackages(recipe.tools, say);
  const log = join(cacheFolder(), `${recipe.name}.log`);
  say(`Building ${recipe.title}, once (${recipe.takes}; log: ${log})`);
  const output = openSync(log, 'w');
  // execa's types know only the standard descriptors.
  const stdio = ['ignore', output as 1, output as 2] as const;
  const { failed } = await execa('bash', [recipe.script, folder, ...(recipe.args ?? [])], {
    stdio,
    reject: false,
    timeout: BUILD_TIMEOUT_MS,
  }).finally(() => closeSync(output));
  if (!failed) return;
  throw hostFault(
    `Could not build ${recipe.title}. Check the network and the free space in ${cacheFolder()}, then try again. ` +
      `The end of ${log}:\n${clipStart(readFileSync(log, 'utf8'), 1500)}`,
  );
}

function fingerprint(path: string): unknown {
  if (!statSync(path).isDirectory()) return sha256(readFileSync(path));
  return readdirSync(path)
    .sort()
    .map((name) => [name, fingerprint(join(path, name))]);
}
