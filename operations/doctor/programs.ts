import { fine, type Finding } from '../../domain/machine/finding.js';
import { PROVIDER_NAMES } from '../../domain/machine/providers.js';
import { findHostTool } from '../../host/primitives/programs.js';
import { loadRuntimes, programOf, providerIn } from '../../machines/providers/index.js';
import type { Session } from '../session.js';
import type { Settings } from '../settings.js';

/** Looks for each program that the settings have a use for. */
export async function examinePrograms(
  { environment }: Session,
  { machines, packer, opentofu }: Settings,
): Promise<Finding[]> {
  const used = Object.values(machines).flatMap((entry) => providerIn(entry)?.name ?? []);
  const runtimes = await loadRuntimes(PROVIDER_NAMES.filter((name) => used.includes(name) && name !== 'opentofu'));
  const paths = new Map<string, string | undefined>();
  for (const [name, runtime] of runtimes) if (!runtime.examine) paths.set(name, programOf(runtime, environment));
  for (const [name, section] of [
    ['packer', packer],
    ['tofu', opentofu],
  ] as const)
    if (Object.keys(section).length > 0) paths.set(name, findHostTool(name, environment));
  const missing = { level: 'warning', detail: 'not found', fix: 'Install it, or add it to PATH.' } as const;
  return [...paths].map(([name, path]) => ({ name, ...(path ? fine(path) : missing) }));
}
