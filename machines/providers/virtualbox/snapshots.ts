import { unknownEffect } from '../../../domain/errors.js';
import type { Snapshot, SnapshotNode } from '../../../domain/machine/machine.js';
import type { Snapshots } from '../../driver.js';
import { checkSnapshotName, missingSnapshot } from '../snapshot-rules.js';
import { bringToRunning, endProcess } from './power.js';
import { settingsOf, snapshotsInSettings } from './settings-file.js';
import { patiently } from './vboxmanage.js';
import { LONG_CALL_MS, type Sighting, type VirtualBoxVm } from './vm.js';

const LONG_CHANGE = { timeoutMs: LONG_CALL_MS, onTimeout: 'unknown' } as const;

export function virtualBoxSnapshots(vm: VirtualBoxVm): Snapshots {
  return {
    list: async () => snapshotsOf(await vm.look()),
    tree: async () => treeOf(await vm.look()),
    take: (name) => vm.exclusively(() => take(vm, name)),
    restore: (id) => vm.exclusively(() => restore(vm, id)),
    remove: (id) => vm.exclusively(() => remove(vm, id)),
  };
}

async function snapshotsOf(seen: Sighting): Promise<Snapshot[]> {
  return (await treeOf(seen)).map(({ id, name }) => ({ id, name }));
}

async function treeOf(seen: Sighting): Promise<SnapshotNode[]> {
  const flat = seen.printedSnapshots.map((snapshot) => ({ ...snapshot, parent: null, current: false }));
  return snapshotsInSettings(await settingsOf(seen)) ?? flat;
}

async function take(vm: VirtualBoxVm, name: string): Promise<Snapshot> {
  checkSnapshotName(name);
  const older = new Set((await snapshotsOf(await vm.settled())).map(({ id }) => id));
  const findNew = async (): Promise<Snapshot | undefined> =>
    (await snapshotsOf(await vm.settled())).find((snapshot) => !older.has(snapshot.id) && snapshot.name === name);
  await patiently(async () => {
    // VBoxManage takes this argument as the name even if it starts with a dash.
    if (!(await findNew())) await vm.run(['snapshot', vm.uuid, 'take', name], 'take a snapshot of', LONG_CHANGE);
  });
  const taken = await findNew();
  if (taken) return taken;
  throw unknownEffect(
    `VirtualBox reported a new snapshot of "${vm.context.name}", but lists none named "${name}". Check its snapshots.`,
  );
}

async function restore(vm: VirtualBoxVm, id: string): Promise<void> {
  if (!(await exists(vm, id))) throw missingSnapshot(vm.context.name, id);
  await patiently(async () => {
    await endProcess(vm);
    await vm.run(['snapshot', vm.uuid, 'restore', id], 'restore a snapshot of', LONG_CHANGE);
  });
  if ((await vm.settled()).state === 'saved') await bringToRunning(vm);
}

function remove(vm: VirtualBoxVm, id: string): Promise<void> {
  return patiently(async () => {
    if (!(await exists(vm, id))) return;
    await vm.run(['snapshot', vm.uuid, 'delete', id], 'remove a snapshot of', { timeoutMs: LONG_CALL_MS });
  });
}

async function exists(vm: VirtualBoxVm, id: string): Promise<boolean> {
  return (await snapshotsOf(await vm.settled())).some((snapshot) => snapshot.id === id);
}
