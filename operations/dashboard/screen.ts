import { z } from 'zod';
import { badInput } from '../../domain/errors.js';
import { text } from '../../domain/schema/fields.js';
import type { MachineRef } from '../../domain/machine/reads.js';
import { clip } from '../../domain/text/format.js';
import { Fence } from '../../host/stores/fence.js';
import { jobId } from '../jobs/status.js';
import { readFrom } from '../machines/reading.js';
import { evidenceFolder, outlineOf } from './job.js';
import { defineView } from './view.js';

export const screenSource = defineView({
  name: 'screen_source',
  routing: { copies: 'none', toMachine: 'never' },
  description: 'The machine whose screen may be watched: one of the project, or one that a job holds now.',
  input: z.strictObject({ vm_name: text, job_id: jobId.optional() }),
  handle: async ({ vm_name, job_id }, call): Promise<MachineRef> => {
    const { session } = call;
    if (job_id === undefined) return readFrom(session, vm_name, (machine) => Promise.resolve(machine));
    const { site, root } = outlineOf(evidenceFolder(call, job_id)) ?? {};
    const machine = Object.values(site?.machines ?? {}).find(({ name }) => name === vm_name);
    if (!site || !machine || new Fence(session.home.machineFolder(machine.key)).read().holder !== root)
      throw badInput(`Job ${job_id} does not hold ${clip(vm_name, 60)} now. Watch it in the fleet.`);
    return { machine, environment: site.environment };
  },
});
