import { z } from 'zod';
import type { MachineReport } from '../../domain/machine/machine.js';
import { flag, timeLimit } from '../../domain/schema/fields.js';
import { snapshotName } from '../../domain/steps/snapshots/schemas.js';
import { standingOf } from '../jobs/status.js';
import { defineOperation } from '../operation.js';
import { formatTable } from '../table.js';
import { defineDirectTool } from './direct-tool.js';
import { callDirect, formatDirect, vmName, type DirectResult } from './direct.js';
import { reportOn } from './look.js';

export const vmStart = defineDirectTool({
  name: 'vm_start',
  effect: 'act',
  description: 'Start a machine, and wait until its shell answers if it has one.',
  input: z.strictObject({ vm_name: vmName, wait: flag.optional().describe('false: do not wait for the shell') }),
  action: ({ wait }) => ({ kind: 'start', wait }),
});

export const vmStop = defineDirectTool({
  name: 'vm_stop',
  effect: 'destroy',
  description: 'Sync a machine and shut it down.',
  input: z.strictObject({ vm_name: vmName, force: flag.optional().describe('Cut the power instead') }),
  action: ({ force }) => ({ kind: 'stop', force }),
});

export const vmWaitReady = defineDirectTool({
  name: 'vm_wait_ready',
  effect: 'act',
  description: "Wait until a machine's shell answers.",
  input: z.strictObject({ vm_name: vmName, timeout: timeLimit.optional().describe('Such as 90s or 10m') }),
  action: () => ({ kind: 'wait', shell: 'ready' }),
});

export const vmSnapshot = defineOperation({
  toolset: 'vm',
  name: 'vm_snapshot',
  effect: 'destroy',
  description: "Take, restore, delete or list a machine's snapshots.",
  input: z
    .strictObject({
      vm_name: vmName,
      action: z.enum(['take', 'restore', 'delete', 'list']).default('take'),
      name: snapshotName.optional().describe('restore, delete: also its id'),
      replace: flag.optional().describe('take: replace a snapshot of that name'),
      confirm: flag.optional().describe('Needed to restore, replace or delete on a machine that is not disposable'),
    })
    .refine(({ action, name }) => action === 'list' || name !== undefined, {
      path: ['name'],
      message: 'is missing. Name the snapshot.',
    }),
  handle: async (
    { vm_name, action, name = '', replace, confirm },
    call,
  ): Promise<DirectResult | { snapshots: MachineReport['snapshots']; status?: undefined }> => {
    if (action === 'list') return { snapshots: (await reportOn(call, vm_name)).snapshots };
    return callDirect(call, {
      tool: 'vm_snapshot',
      vm_name,
      confirm,
      action:
        action === 'take'
          ? { kind: 'snapshot', name, replace }
          : { kind: action === 'delete' ? 'delete_snapshot' : action, name },
    });
  },
  format: (result) => (result.status ? formatDirect(result) : formatTable(['NAME', 'ID'], asTree(result.snapshots))),
  standing: (result) => (result.status ? standingOf(result) : 'ok'),
});

/** Each snapshot under its parent, with a dot for each level. */
function asTree(snapshots: MachineReport['snapshots'], parent: string | null = null, depth = 0): string[][] {
  return snapshots
    .filter((snapshot) => (snapshot.parent ?? null) === parent)
    .flatMap(({ id, name, current }) => [
      [`${'. '.repeat(Math.min(depth, 20))}${name}${current ? ' (current)' : ''}`, id],
      ...asTree(snapshots, id, depth + 1),
    ]);
}
