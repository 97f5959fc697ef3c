import { z } from 'zod';
import { snapshotName } from '../../domain/action.js';
import { flag, timeLimit } from '../../domain/fields.js';
import { standingOf } from '../jobs/status.js';
import { defineOperation } from '../operation.js';
import { formatTable } from '../table.js';
import { callDirect, direct, formatDirect, vmName, type DirectResult } from './direct.js';
import { reportOn } from './look.js';
import type { Snapshot } from '../../domain/machine.js';

export const vmStart = defineOperation({
  ...direct,
  name: 'vm_start',
  effect: 'act',
  description: 'Start a machine, and wait until its shell answers if it has one.',
  input: z.strictObject({ vm_name: vmName, wait: flag.optional().describe('false: do not wait for the shell') }),
  handle: ({ vm_name, wait }, call) => callDirect(call, { tool: 'vm_start', vm_name, action: { kind: 'start', wait } }),
});

export const vmStop = defineOperation({
  ...direct,
  name: 'vm_stop',
  effect: 'destroy',
  description: 'Sync a machine and shut it down.',
  input: z.strictObject({ vm_name: vmName, force: flag.optional().describe('Cut the power instead') }),
  handle: ({ vm_name, force }, call) => callDirect(call, { tool: 'vm_stop', vm_name, action: { kind: 'stop', force } }),
});

export const vmWaitReady = defineOperation({
  ...direct,
  name: 'vm_wait_ready',
  effect: 'act',
  description: "Wait until a machine's shell answers.",
  input: z.strictObject({ vm_name: vmName, timeout: timeLimit.optional().describe('Such as 90s or 10m') }),
  handle: ({ vm_name, timeout }, call) =>
    callDirect(call, { tool: 'vm_wait_ready', vm_name, timeout, action: { kind: 'wait', shell: 'ready' } }),
});

export const vmSnapshot = defineOperation({
  toolset: 'vm',
  name: 'vm_snapshot',
  effect: 'destroy',
  description: "Take, restore or list a machine's snapshots.",
  input: z
    .strictObject({
      vm_name: vmName,
      action: z.enum(['take', 'restore', 'list']).default('take'),
      name: snapshotName.optional(),
      replace: flag.optional().describe('take: replace a snapshot of that name'),
      confirm: flag.optional().describe('Needed to restore or replace on a machine that is not disposable'),
    })
    .refine(({ action, name }) => action === 'list' || name !== undefined, {
      path: ['name'],
      message: 'is missing. Name the snapshot.',
    }),
  handle: async (
    { vm_name, action, name = '', replace, confirm },
    call,
  ): Promise<DirectResult | { snapshots: Snapshot[]; status?: undefined }> => {
    if (action === 'list') return { snapshots: (await reportOn(call, vm_name)).snapshots };
    return callDirect(call, {
      tool: 'vm_snapshot',
      vm_name,
      confirm,
      action: action === 'take' ? { kind: 'snapshot', name, replace } : { kind: 'restore', name },
    });
  },
  format: (result) =>
    result.status
      ? formatDirect(result)
      : formatTable(
          ['NAME', 'ID'],
          result.snapshots.map(({ name, id }) => [name, id]),
        ),
  standing: (result) => (result.status ? standingOf(result) : 'ok'),
});
