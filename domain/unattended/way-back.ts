// Whether a job whose machines went off may return to its last snapshot step. It may when restoring undoes all that it
// has done since, so that nothing happens twice.
import type { Plan, Step } from '../plan/plan.js';
import { stepLabel } from '../plan/step-path.js';
import { checkTraitsOf } from '../steps/checks/traits.js';
import { traitOf } from '../steps/traits.js';

export interface WayBack {
  /** Of the snapshot step, among the plan's steps. */
  index: number;
  /** The snapshot step of each machine that is to be restored. */
  snapshots: Step[];
}

/** `at` counts through the steps and then the checks. Returns the way, or why there is none. */
export function wayBack(plan: Plan, at: number, lost: string[]): WayBack | string {
  if (plan.after_host_reboot === 'fail') return '"after_host_reboot" is "fail"';
  const flown = [...plan.steps, ...plan.checks].slice(0, at + 1);
  const index = flown.slice(0, -1).findLastIndex(({ action }) => action.kind === 'snapshot');
  if (index < 0) return 'the plan has taken no snapshot to go back to';
  const [before, since] = [flown.slice(0, index + 1), flown.slice(index + 1)];
  const lasting = since.find(({ action }) => traitOf(action, 'effect') === 'lasting');
  if (lasting) return `no snapshot undoes ${stepLabel(lasting.path)} (${lasting.title})`;
  const overwritten = since.flatMap(savedBy).find((name) => before.flatMap(savedBy).includes(name));
  if (overwritten !== undefined) return `"${overwritten}" was saved again after the snapshot`;

  const changed = since.flatMap(({ action, machine }) =>
    traitOf(action, 'effect') === 'inside' ? (machine ?? []) : [],
  );
  const snapshots: Step[] = [];
  for (const name of new Set([...lost, ...changed])) {
    const last = before.findLast(
      ({ action, machine }) =>
        action.kind === 'jobs' ||
        (machine === name && (action.kind === 'snapshot' || traitOf(action, 'effect') !== 'none')),
    );
    if (last?.action.kind !== 'snapshot')
      return `no snapshot holds ${name} as it was at ${stepLabel(flown[index]?.path ?? '')}`;
    snapshots.push(last);
  }
  return { index, snapshots };
}

/** Those of `machines` that the plan goes on to use as they are, from the step at `at`. */
export function stillNeeded(plan: Plan, at: number, machines: string[]): string[] {
  const rest = [...plan.steps, ...plan.checks].slice(at);
  return machines.filter((name) => {
    const next = rest.find(
      ({ machine, action }) => machine === name || (action.kind === 'check' && checkTraitsOf(action).reachesAny),
    );
    return next !== undefined && traitOf(next.action, 'usesState');
  });
}

function savedBy({ action }: Step): string[] {
  return 'save' in action && action.save !== undefined ? [action.save] : [];
}
