// The snapshots that a job takes by itself, so that it can be rewound.
import type { JobSpec } from '../job/job.js';
import type { MachineSpec } from '../machine/machine.js';
import { hasRole } from '../providers/index.js';

/** A protected machine could not be restored, and an ephemeral one is gone with its job. */
export function checkpointed({ site }: JobSpec): MachineSpec[] {
  return Object.values(site.machines).filter(
    (each) => hasRole(each, 'snapshots') && !each.protected && !each.ephemeral,
  );
}
