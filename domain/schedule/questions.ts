// The steps at which a plan would ask for a confirmation, on its first night or a later one.
import type { Site } from '../job/job.js';
import { allSteps, type Plan } from '../plan/plan.js';
import { stepLabel } from '../plan/step-path.js';
import { traitOf } from '../steps/traits.js';

/** One sentence for each, with its fix. */
export function questionsIn(plan: Plan, site: Site): string[] {
  const own = new Set<string>();
  return allSteps(plan).flatMap((step) => {
    const { action, machine = '', path, title } = step;
    const lead = `${stepLabel(path)} (${title}) would wait for a confirmation, and nobody is there to give it.`;
    if (action.kind === 'confirm') return `${lead} Remove it.`;
    const target = action.kind === 'opentofu' ? site.host_tools?.opentofu[action.stack] : site.machines[machine];
    const name = action.kind === 'opentofu' ? action.stack : machine;
    const snapshot = JSON.stringify([machine, 'name' in action && action.name]);
    const isFree = target?.disposable === true || own.has(machine) || own.has(snapshot);
    const asks = traitOf(action, 'destroys') && !isFree;
    if (action.kind === 'snapshot') own.add(snapshot);
    if (action.kind === 'create') own.add(machine);
    // Only the run can tell whether these find their machine or stack there, or make it.
    if (action.kind === 'vagrant' && action.command === 'up') own.add(machine);
    if (action.kind === 'opentofu' && action.command === 'apply') own.add(`stack ${name}`);
    if (!asks || own.has(`stack ${name}`)) return [];
    return target?.protected
      ? `${stepLabel(path)} (${title}) cannot run, because ${name} is protected. Remove it.`
      : `${lead} Set "disposable: true" on ${name} in checkride.yaml, or remove the step.`;
  });
}
