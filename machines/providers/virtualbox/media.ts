import { machineFault } from '../../../domain/errors.js';
import type { Drive } from '../../../domain/machine/machine.js';
import type { Media } from '../../build-roles.js';
import { requireDrive } from '../existence-rules.js';
import type { Sighting, VirtualBoxVm } from './vm.js';

interface Slot {
  controller: string;
  port: string;
  device: string;
}

const EMPTY = 'emptydrive';
const IDE_CHIPS = ['PIIX3', 'PIIX4', 'ICH6'];

export function virtualBoxMedia(vm: VirtualBoxVm): Media {
  return {
    list: async () => drivesOf(await vm.look()).map(({ drive, file }) => ({ drive, file })),
    load: (drive, file) => vm.exclusively(() => load(vm, drive, file)),
  };
}

/** A VM that is off gains a drive if it is asked for the next one. */
export async function load(vm: VirtualBoxVm, drive: number, file: string | null): Promise<void> {
  const seen = await vm.settled();
  const drives = drivesOf(seen);
  const isNew = drive === drives.length + 1 && seen.state === 'off' && file !== null;
  if (!isNew) requireDrive(vm.context.name, drives, drive);
  await attach(vm, drives[drive - 1] ?? (await freeSlot(vm, seen)), file);
}

export async function attach(vm: VirtualBoxVm, { controller, port, device }: Slot, file: string | null): Promise<void> {
  const slot = ['--storagectl', controller, '--port', port, '--device', device, '--type', 'dvddrive'];
  await vm.change(
    ['storageattach', vm.uuid, ...slot, '--medium', file ?? EMPTY, '--forceunmount'],
    'change the disc of',
  );
}

/** Only an optical drive has a key that says whether it is ejected. */
export function drivesOf({ values }: Sighting): (Drive & Slot)[] {
  const slots = [...values].flatMap(([key, ejected]) => {
    const [, controller, port = '', device = ''] = /^(.*)-IsEjected-(\d+)-(\d+)$/s.exec(key) ?? [];
    const medium = values.get(`${controller}-${port}-${device}`) ?? EMPTY;
    return controller === undefined
      ? []
      : [{ controller, port, device, file: medium === EMPTY || ejected === 'on' ? null : medium }];
  });
  return slots.map((slot, index) => ({ drive: index + 1, ...slot }));
}

async function freeSlot(vm: VirtualBoxVm, { values }: Sighting): Promise<Slot> {
  const [chip] =
    [...values].find(([key, type]) => key.startsWith('storagecontrollertype') && IDE_CHIPS.includes(type)) ?? [];
  const controller = values.get(chip?.replace('type', 'name') ?? '') ?? 'Optical drives';
  if (!chip) await vm.change(['storagectl', vm.uuid, '--name', controller, '--add', 'ide'], 'add a drive to');
  const slots = ['0', '1'].flatMap((port) => ['0', '1'].map((device) => ({ controller, port, device })));
  const free = slots.find(({ port, device }) => (values.get(`${controller}-${port}-${device}`) ?? 'none') === 'none');
  if (free) return free;
  throw machineFault(`"${vm.context.name}" has no room for another drive. Use one that it has.`);
}
