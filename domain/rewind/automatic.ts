// The snapshots that a job takes by itself, so that it can be rewound.
import type { Action } from '../action.js';
import type { JobSpec } from '../job.js';
import type { MachineSpec } from '../machine.js';
import type { SavedValues } from '../saved.js';

export interface CheckpointPolicy {
  /** The least time between two. */
  every_ms: number;
  keep: number;
}

/** Where a job that was rewound takes up the one in its `forked_from`. */
export interface Rewind {
  /** How many events of that job's history, which begins with its own ancestors', lie before the checkpoint. */
  events: number;
  saved: SavedValues;
  /** The model's last turn by then. */
  turn: number;
  /** The ids of the snapshots that its ancestors took. */
  snapshots: string[];
  steer?: string;
}

export const CHECKPOINT_PREFIX = 'checkpoint.';
export const REWIND_PREFIX = 'rewind.';

const LOOKS: readonly string[] = ['screenshot', 'download', 'confirm', 'snapshot', 'delete_snapshot'];

export function mayChangeMachines(action: Action): boolean {
  if (action.kind === 'check' || action.kind === 'wait') return action.run !== undefined;
  return !LOOKS.includes(action.kind);
}

export const hasSnapshots = ({ driver }: MachineSpec): boolean =>
  driver?.kind === 'qemu' || driver?.kind === 'virtualbox';

/** A protected machine could not be restored, and an ephemeral one is gone with its job. */
export function checkpointed({ site }: JobSpec): MachineSpec[] {
  return Object.values(site.machines).filter((each) => hasSnapshots(each) && !each.protected && !each.ephemeral);
}
