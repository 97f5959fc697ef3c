// The `machine` toolset.
import { z } from 'zod';
import type { Drive } from '../../domain/machine/machine.js';
import { flag, text } from '../../domain/schema/fields.js';
import {
  checkChange,
  checkCreation,
  configureFields,
  createFields,
  machineSchemas,
} from '../../domain/steps/machines/schemas.js';
import { formatBytes } from '../../domain/text/format.js';
import { imageState } from '../../host/stores/images.js';
import { Trash } from '../../host/stores/listings.js';
import { standingOf } from '../jobs/status.js';
import { defineOperation, type Operation } from '../operation.js';
import { formatTable } from '../table.js';
import { loadWorkspace } from '../workspace.js';
import { goldenImage } from './catalogue.js';
import { callDirect, direct, formatDirect, vmName, type DirectResult } from './direct.js';
import { reportOn } from './look.js';

const shared = { ...direct, toolset: 'machine' } as const;
const confirm = flag.optional().describe('Needed for a machine that is not disposable');

const machineCreate = defineOperation({
  ...shared,
  name: 'machine_create',
  effect: 'destroy',
  description:
    'Create a VM from an ISO, an OVA, a disk or a golden image, or as a linked clone. It is left off, and has this name in later calls and plans. A long one goes on as a job.',
  input: z
    .strictObject({ vm_name: text.describe('The new name'), ...createFields, confirm })
    .superRefine(checkCreation),
  handle: ({ vm_name, confirm, ...fields }, call) =>
    callDirect(call, { tool: 'machine_create', vm_name, confirm, action: { kind: 'create', ...fields } }),
});

const machineConfigure = defineOperation({
  ...shared,
  name: 'machine_configure',
  effect: 'act',
  description: "Change a VM's hardware. Lists add to what it has. Only forwards can change while it runs.",
  input: z.strictObject({ vm_name: vmName, ...configureFields }).superRefine(checkChange),
  handle: ({ vm_name, ...fields }, call) =>
    callDirect(call, { tool: 'machine_configure', vm_name, action: { kind: 'configure', ...fields } }),
});

const machineMedia = defineOperation({
  toolset: 'machine',
  name: 'machine_media',
  effect: 'act',
  description: "List a VM's optical drives, or insert or eject an ISO.",
  input: z
    .strictObject({
      vm_name: vmName,
      action: z.enum(['list', 'insert', 'eject']).default('list'),
      iso: text.optional().describe('insert: a host file'),
      drive: machineSchemas.eject.shape.drive,
    })
    .refine(({ action, iso }) => (action === 'insert') === (iso !== undefined), {
      path: ['iso'],
      message: 'is needed with the action "insert", and goes with no other.',
    }),
  handle: async (
    { vm_name, action, iso = '', drive },
    call,
  ): Promise<DirectResult | { media: Drive[]; status?: undefined }> => {
    if (action === 'list') return { media: (await reportOn(call, vm_name)).media ?? [] };
    const change =
      action === 'insert' ? ({ kind: 'insert', iso, drive } as const) : ({ kind: 'eject', drive } as const);
    return callDirect(call, { tool: 'machine_media', vm_name, action: change });
  },
  format: (result) =>
    result.status
      ? formatDirect(result)
      : formatTable(
          ['DRIVE', 'FILE'],
          result.media.map(({ drive, file }) => [String(drive), file ?? '-']),
        ),
  standing: (result) => (result.status ? standingOf(result) : 'ok'),
});

const machinePower = defineOperation({
  ...shared,
  name: 'machine_power',
  effect: 'destroy',
  description: 'Pause or resume a VM, or press its reset button.',
  input: z.strictObject({
    vm_name: vmName,
    action: z.enum(['pause', 'resume', 'reset']),
    wait: flag.optional().describe('reset: false does not wait for the shell'),
  }),
  handle: ({ vm_name, action: kind, wait }, call) =>
    callDirect(call, { tool: 'machine_power', vm_name, action: kind === 'reset' ? { kind, wait } : { kind } }),
});

const machineDelete = defineOperation({
  ...shared,
  name: 'machine_delete',
  effect: 'destroy',
  description: "Cut a VM's power and move it to the trash.",
  input: z.strictObject({ vm_name: vmName, permanent: machineSchemas.delete.shape.permanent, confirm }),
  handle: ({ vm_name, permanent, confirm }, call) =>
    callDirect(call, { tool: 'machine_delete', vm_name, confirm, action: { kind: 'delete', permanent } }),
});

const machineTrash = defineOperation({
  toolset: 'machine',
  name: 'machine_trash',
  effect: 'read',
  description: "List the project's deleted VMs, newest first.",
  input: z.strictObject({}),
  handle: (_, { session }) => ({
    trash: new Trash(session.home, loadWorkspace(session).project)
      .all()
      .filter(({ spec }) => session.sees(spec.name, spec.agents))
      .map(({ id, spec, deleted_at, deleted_by, expires_at = null }) => ({
        ...{ id, name: spec.name, driver: spec.driver?.kind ?? null },
        ...{ deleted_at, deleted_by, expires_at },
      })),
  }),
  format: ({ trash }) =>
    trash.length === 0
      ? 'The trash is empty.'
      : formatTable(
          ['ID', 'NAME', 'DRIVER', 'DELETED', 'EXPIRES'],
          trash.map(({ id, name, driver, deleted_at, expires_at }) => [
            id,
            name,
            driver ?? '-',
            deleted_at,
            expires_at ?? 'never',
          ]),
        ),
});

const machineRecover = defineOperation({
  ...shared,
  name: 'machine_recover',
  effect: 'act',
  description: 'Bring a VM back from the trash: the newest of that name, or the one with this id.',
  input: z.strictObject({ vm_name: vmName, id: machineSchemas.recover.shape.id }),
  handle: ({ vm_name, id }, call) =>
    callDirect(call, { tool: 'machine_recover', vm_name, action: { kind: 'recover', id } }),
});

const machinePurge = defineOperation({
  ...shared,
  name: 'machine_purge',
  effect: 'destroy',
  description: 'Delete for good what the trash has of a VM: every version, or the one with this id.',
  input: z.strictObject({ vm_name: vmName, id: machineSchemas.purge.shape.id, confirm }),
  handle: ({ vm_name, id, confirm }, call) =>
    callDirect(call, { tool: 'machine_purge', vm_name, confirm, action: { kind: 'purge', id } }),
});

const machineImages = defineOperation({
  toolset: 'machine',
  name: 'machine_images',
  effect: 'read',
  description: "List the settings' golden images, and how much of each this host has.",
  input: z.strictObject({}),
  handle: (_, { session }) => {
    const workspace = loadWorkspace(session);
    const images = Object.entries(workspace.settings.images).map(([name, { description = '' }]) => {
      const image = goldenImage(workspace, name);
      return { name, description, ...image, ...imageState(session.home, image) };
    });
    return { images };
  },
  format: ({ images }) =>
    images.length === 0
      ? 'No images. Add one under "images" in checkride.yaml.'
      : formatTable(
          ['NAME', 'FORMAT', 'STATE', 'HERE', 'DESCRIPTION'],
          images.map(({ name, format, state, bytes, description }) => [
            name,
            format,
            state,
            formatBytes(bytes),
            description,
          ]),
        ),
});

export const MACHINE_TOOLS: Operation[] = [
  ...[machineCreate, machineImages, machineConfigure, machineMedia, machinePower],
  ...[machineDelete, machineTrash, machineRecover, machinePurge],
];
