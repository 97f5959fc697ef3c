// Looks for machines without starting one, and without running any code that describes one.
import { globSync } from 'tinyglobby';
import { messageOf } from '../../domain/errors.js';
import type { HostEnvironment } from '../../domain/machine/machine.js';
import { PROVIDERS, type ProviderName } from '../../domain/providers/index.js';
import { loadRuntimes } from '../../machines/providers/index.js';
import type { Discovered } from '../../machines/providers/provider.js';

export type Found = Discovered & { provider: ProviderName };

const SEARCH = { deep: 3, ignore: ['**/node_modules/**'], followSymbolicLinks: false, expandDirectories: false };

export async function discover(
  folder: string,
  environment: HostEnvironment,
): Promise<{ found: Found[]; notes: string[] }> {
  const notes: string[] = [];
  const find = (pattern: string): string[] => globSync(pattern, { ...SEARCH, cwd: folder }).sort();
  const found: Found[] = [];
  for (const [provider, runtime] of await loadRuntimes()) {
    try {
      const own = (await runtime.discover?.({ folder, environment, find, notes })) ?? [];
      const fresh = own.filter(({ uuid }) => uuid === undefined || !found.some((known) => known.uuid === uuid));
      found.push(...fresh.map((each) => ({ ...each, provider })));
    } catch (error) {
      notes.push(`${PROVIDERS[provider].title}'s VMs were left out: ${messageOf(error)}`);
    }
  }
  return { found, notes };
}
