// A VM in the trash stays registered under another name, because its linked clones need its disks.
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { machineFault } from '../../../domain/errors.js';
import { listIfPresent } from '../../../host/primitives/files.js';
import type { Existence, TrashBin } from '../../build-roles.js';
import { OWN_PREFIX } from '../own-names.js';
import { createVm, draftPrefixOf } from './create.js';
import { closeDisk, registeredDisks } from './disks.js';
import { baseFolderOf, wasMadeHere } from './names.js';
import { parseVmList } from './output.js';
import { endProcess } from './power.js';
import { hasLinkedClonesInSettings, settingsOf } from './settings-file.js';
import { LONG_CALL_MS, VirtualBoxVm } from './vm.js';

export function virtualBoxExistence(vm: VirtualBoxVm, name: string): Existence {
  const { context } = vm;
  const trashed = ({ id }: TrashBin): VirtualBoxVm => new VirtualBoxVm(OWN_PREFIX.trash + id, context);
  const exists = async (which: VirtualBoxVm): Promise<boolean> => (await which.look()).state !== 'absent';
  return {
    create: (blueprint, signal) =>
      vm.exclusively(async () => {
        await createVm(vm, name, blueprint, signal);
        await removeDrafts(vm);
      }),
    destroy: () =>
      vm.exclusively(async () => {
        await removeDrafts(vm);
        // Someone else's VM can have come to bear the name.
        if (await isOurs(vm)) await unregister(vm);
        await rm(join(baseFolderOf(context), name), { recursive: true, force: true });
      }),
    moveTo: (bin) =>
      vm.exclusively(async () => {
        if ((await exists(trashed(bin))) || !(await exists(vm))) return;
        await endProcess(vm);
        await vm.change(['modifyvm', vm.uuid, '--name', trashed(bin).uuid], 'move to the trash');
      }),
    recoverFrom: (bin) =>
      vm.exclusively(async () => {
        if (await exists(trashed(bin))) await vm.change(['modifyvm', trashed(bin).uuid, '--name', name], 'recover');
        else if (!(await exists(vm)))
          throw machineFault(`VirtualBox no longer has the VM ${trashed(bin).uuid}, which was "${name}".`);
      }),
    purge: async (bin) => {
      if (await exists(trashed(bin))) await unregister(trashed(bin));
    },
  };
}

async function isOurs(vm: VirtualBoxVm): Promise<boolean> {
  return wasMadeHere(await vm.look(), vm.context);
}

async function unregister(vm: VirtualBoxVm): Promise<void> {
  const seen = await vm.settled();
  if (hasLinkedClonesInSettings(await settingsOf(seen))) {
    throw machineFault(
      `Linked clones stand on the disks of "${vm.context.name}", so it cannot be deleted for good. Purge them first.`,
    );
  }
  const ownFolder = (await isOurs(vm)) && dirname(seen.values.get('CfgFile') ?? '');
  await endProcess(vm);
  await vm.change(['unregistervm', vm.uuid, '--delete'], 'delete', { timeoutMs: LONG_CALL_MS });
  if (ownFolder) await rm(ownFolder, { recursive: true, force: true });
}

async function removeDrafts(vm: VirtualBoxVm): Promise<void> {
  const { context } = vm;
  const isDraft = (name: string): boolean => name.startsWith(draftPrefixOf(context));
  for (const { name } of parseVmList(await vm.change(['list', 'vms'], 'look for drafts of'))) {
    const draft = new VirtualBoxVm(name, context);
    if (isDraft(name) && (await isOurs(draft))) await unregister(draft);
  }
  for (const name of listIfPresent(baseFolderOf(context)).filter(isDraft))
    await rm(join(baseFolderOf(context), name), { recursive: true, force: true });
  // A disk that was copied and never attached is in no VM.
  const drafts = join(baseFolderOf(context), draftPrefixOf(context));
  for (const disk of await registeredDisks(vm)) if (disk.startsWith(drafts)) await closeDisk(vm, disk);
}
