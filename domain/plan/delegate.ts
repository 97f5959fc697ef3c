// Decides which goals are flown by a child job: those of the other crew, and in a mission's own steps all of them.
import { isGoal } from '../steps/traits.js';
import { clip, oneLine } from '../text/format.js';
import type { DraftBranch, DraftStep } from './draft.js';
import { SECTIONS, type Crew, type Section } from './plan.js';

type Job = Record<Section, DraftStep[]> & { fail_fast?: boolean };

export function delegateGoals(root: Job, role: Crew): void {
  const isMission = SECTIONS.some((section) =>
    root[section].some(({ action, branches }) => branches || (isGoal(action) && action.kind !== role)),
  );
  delegate(root, (kind) => isMission || kind !== role);
}

/** The checks that judge a goal go with it, so that its child can be sent back. */
function delegate(job: Job, isDelegated: (kind: Crew) => boolean): void {
  for (const { branches = [] } of SECTIONS.flatMap((section) => job[section])) branches.forEach(settleBranch);
  const rest = job.steps.splice(0);
  for (let step = rest.shift(); step; step = rest.shift()) {
    const { action, name, path, folder, place, machinePlace, vars } = step;
    if (!isGoal(action) || !isDelegated(action.kind)) {
      job.steps.push(step);
      continue;
    }
    const other = rest.findIndex((later) => later.action.kind !== 'check');
    const steps = [step, ...rest.splice(0, other < 0 ? rest.length : other)];
    const checks = other < 0 ? job.checks.splice(0) : [];
    const title = name ?? clip(oneLine(`${action.kind} ${action.goal}`), 60);
    const hasAllMachines = action.kind === 'pilot' || action.machines === undefined;
    job.steps.push({
      ...{ path, folder, place, machinePlace, vars, action: { kind: 'jobs', form: 'single', title } },
      branches: [
        { name: title, role: action.kind, steps, checks, finally: [], fail_fast: job.fail_fast, hasAllMachines },
      ],
    });
  }
}

function settleBranch(branch: DraftBranch): void {
  const [first, ...others] = branch.steps;
  // A branch that is one goal needs no job between its parent and the crew that flies it.
  if (first && isGoal(first.action) && others.every(({ action }) => action.kind === 'check'))
    branch.role = first.action.kind;
  delegate(branch, (kind) => kind !== branch.role);
}
