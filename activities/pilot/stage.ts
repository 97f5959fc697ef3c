// What a mechanic is told of its stage, and what of the host it may use.
import type { Action, ActionOf } from '../../domain/action.js';
import { CheckrideError, messageOf } from '../../domain/errors.js';
import type { MachineSpec } from '../../domain/machine.js';
import type { Step } from '../../domain/plan/plan.js';
import type { JobRuntime } from '../job-runtime.js';

type Goal = ActionOf<'mechanic'>;

export function describeStage(goal: Goal, { folders = [] }: Step, machines: MachineSpec[]): [string, string[]][] {
  const describe = ({ name, vagrant }: MachineSpec): string =>
    vagrant ? `${name} (the machine "${vagrant.name}" of the Vagrantfile in ${vagrant.dir})` : name;
  return [
    ['Your project folder', folders],
    ['The machines of the job', machines.map(describe)],
    ['Packer builds that you may run', goal.builds ?? []],
    ['OpenTofu stacks that you may apply and destroy', goal.stacks ?? []],
  ];
}

export function requireGranted(action: Action, { builds = [], stacks = [] }: Goal): void {
  const [name, granted] =
    action.kind === 'packer' ? [action.build, builds] : action.kind === 'opentofu' ? [action.stack, stacks] : [];
  if (name !== undefined && !granted?.includes(name))
    throw new CheckrideError('input', `"${name}" was not granted. You have: ${granted?.join(', ') || 'none'}.`);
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
