import { MANAGING, MINUTE, type TraitsOf } from '../trait-types.js';
import type { machineSchemas } from './schemas.js';

const REMOVING = { ...MANAGING, timeout: 30 * MINUTE, needsClone: false } as const;
const IN_TRASH = { ...REMOVING, primary: 'id', detail: ({ id }: { id?: string }) => id } as const;

export const MACHINE_TRAITS: TraitsOf<typeof machineSchemas> = {
  create: {
    ...MANAGING,
    ...{ timeout: undefined, makes: true, builds: true, setsState: true, usesState: false },
    detail: ({ clone, image, ova, disk, iso }) => `from ${clone ?? image ?? ova ?? disk ?? iso}`,
    destroys: ({ replace }) => replace === true,
    part: 'brings up',
  },
  configure: {
    ...MANAGING,
    detail: ({ kind, remove, ...change }) => Object.keys({ ...change, ...remove }).join(', '),
    blinds: true,
    part: 'prepares',
  },
  insert: { ...MANAGING, primary: 'iso', detail: ({ iso }) => iso },
  eject: { ...MANAGING, primary: 'drive' },
  delete: {
    ...REMOVING,
    ...{ destroys: true, blinds: true, usesState: false },
    detail: ({ permanent }) => (permanent ? 'for good' : undefined),
  },
  recover: IN_TRASH,
  purge: { ...IN_TRASH, destroys: true },
};
