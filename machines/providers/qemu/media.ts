import { resolve } from 'node:path';
import type { Drive } from '../../../domain/machine/machine.js';
import type { Media } from '../../build-roles.js';
import { requireDrive } from '../existence-rules.js';
import type { QemuMachine } from './machine.js';

interface Block {
  device: string;
  tray_open?: boolean;
  inserted?: { file: string };
}

export function qemuMedia(machine: QemuMachine): Media {
  const { context, process, setup } = machine;
  const configured = (): Drive[] => (machine.spec.media ?? [null]).map((file, index) => ({ drive: index + 1, file }));
  const list = async (): Promise<Drive[]> => (process.current() ? loadedMedia(machine) : configured());
  return {
    list: async () => (await list()).map(({ drive, file }) => ({ drive, file: file && resolve(context.folder, file) })),
    load: (drive, file) =>
      machine.exclusively(async () => {
        requireDrive(context.name, await list(), drive);
        if (process.current()) {
          const id = `drive${drive}`;
          await process.qmp.call('eject', { id, force: true });
          if (file !== null) await process.qmp.call('blockdev-change-medium', { id, filename: file, format: 'raw' });
        }
        setup.change({ media: configured().map((each) => (each.drive === drive ? file : each.file)) });
      }),
  };
}

/** Of a running machine, whose guest may have ejected a disc. */
export async function loadedMedia({ process }: QemuMachine): Promise<Drive[]> {
  return (await process.qmp.call<Block[]>('query-block')).flatMap(({ device, inserted, tray_open }) => {
    const number = /^disc(\d+)$/.exec(device)?.[1];
    return number ? [{ drive: Number(number), file: inserted && !tray_open ? inserted.file : null }] : [];
  });
}
