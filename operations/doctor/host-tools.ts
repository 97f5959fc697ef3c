import type { Settings } from '../../domain/settings.js';
import { findHostTool, type HostTool } from '../../host/programs.js';
import type { Session } from '../session.js';
import { examine, fine, type Finding } from './finding.js';

/** Looks for each program that the settings have a use for. */
export function examineHostTools(
  { environment }: Session,
  { machines, packer, opentofu }: Settings,
): Promise<Finding>[] {
  const uses: [HostTool, boolean][] = [
    ['vagrant', Object.values(machines).some(({ vagrant }) => vagrant)],
    ['podman', Object.values(machines).some(({ podman }) => podman)],
    ['packer', Object.keys(packer).length > 0],
    ['tofu', Object.keys(opentofu).length > 0],
  ];
  return uses
    .filter(([, isUsed]) => isUsed)
    .map(([name]) =>
      examine(name, '', () => {
        const path = findHostTool(name, environment);
        return path ? fine(path) : { level: 'warning', detail: 'not found', fix: 'Install it, or add it to PATH.' };
      }),
    );
}
