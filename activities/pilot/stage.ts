// What a mechanic is told of its stage.
import { globSync } from 'tinyglobby';
import { messageOf } from '../../domain/errors.js';
import { describeGrants, describeMachine } from '../../domain/steps/host-programs/grants.js';
import type { JobRuntime } from '../job-runtime.js';
import type { Grant } from './admission.js';

const DISCS = '**/*.{iso,ova,qcow2,vdi,vmdk,vhd,vhdx,img}';
const DISCS_TOLD = 50;

export function describeStage({ goal, folder, machines }: Grant, images: string[]): [string, string[]][] {
  const discs = globSync(DISCS, { cwd: folder, deep: 2, followSymbolicLinks: false, ignore: 'node_modules' });
  return [
    ['Your project folder', [folder]],
    ['Discs and disks in it', discs.sort().slice(0, DISCS_TOLD)],
    ['Golden images', images],
    [
      'The machines of the job, which are all that you can make or change',
      Object.values(machines).map(describeMachine),
    ],
    ...describeGrants(goal),
  ];
}

/** One line for each of the job's machines, as the mechanic is told of them. */
export async function describeMachines(job: JobRuntime): Promise<string> {
  const lines = Object.values(job.spec.site.machines).map(async (spec) => {
    const { name, disposable } = spec;
    const facts = {
      name,
      hypervisor: spec.driver?.kind,
      shell: spec.shell?.kind,
      disposable,
      protected: spec.protected,
    };
    const report = await job
      .machine(name)
      .report()
      .catch((error: unknown) => ({ problem: messageOf(error) }));
    return JSON.stringify({ ...facts, ...report });
  });
  return job.secrets.masker.text((await Promise.all(lines)).join('\n') || 'This job has no machines.');
}
