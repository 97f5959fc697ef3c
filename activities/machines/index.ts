import { deleteSnapshot } from '../steps/snapshots.js';
import { create } from './create.js';
import { pause, reset, resume } from './execution.js';
import { configure, eject, insert } from './hardware.js';
import { purge, recover, remove } from './trash.js';

export { cloneIfEphemeral } from './ephemeral.js';

export const VM_PERFORMERS = {
  ...{ create, configure, insert, eject, pause, resume, reset, recover, purge },
  delete: remove,
  delete_snapshot: deleteSnapshot,
};
