// The hardware for a power-on, from the machine's settings and what the host has.
import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { hostFault, machineFault } from '../../../domain/errors.js';
import type { DriverContext } from '../../context.js';
import { chooseAccelerator } from './accelerator.js';
import type { Hardware } from './arguments.js';
import { cardsOf } from './networks.js';
import type { Configured } from './setup.js';
import { prepareUefi } from './uefi.js';

export async function hardwareFor(spec: Configured, context: DriverContext): Promise<Hardware> {
  const { media = [null], shared_folders = [] } = spec;
  refuseWhatHostLacks(spec, context.name);
  const disc = media.find((file) => file !== null && !existsSync(resolve(context.folder, file)));
  if (disc) throw machineFault(`The disc in "${context.name}", ${disc}, is gone. Eject it, or put it back.`);
  const share = shared_folders.find(({ path }) => !statSync(path, { throwIfNoEntry: false })?.isDirectory());
  if (share) {
    throw machineFault(
      `"${context.name}" shares ${share.path}, which is not a folder. Make it, or remove the share "${share.name}".`,
    );
  }
  return {
    board: 'pc',
    memory: spec.memory,
    cpus: spec.cpus,
    accelerator: await chooseAccelerator(spec.accel, context.environment),
    uefi: spec.firmware === 'uefi' ? await prepareUefi(context) : undefined,
    tpm: spec.tpm,
    audio: spec.audio,
    media,
    cards: cardsOf(spec, context),
    shared_folders,
  };
}

/** QEMU is built for Windows without these. */
export function refuseWhatHostLacks(spec: Configured, machine: string, platform = process.platform): void {
  const wanted = { 'a TPM': spec.tpm, 'shared folders': spec.shared_folders?.length, bridges: spec.bridges?.length };
  const [lacking] = Object.entries(wanted).find(([, isWanted]) => isWanted) ?? [];
  if (platform !== 'win32' || lacking === undefined) return;
  throw hostFault(`"${machine}" needs ${lacking}, which QEMU does not have on Windows. Do without, or use VirtualBox.`);
}
