// The builds and stacks of the settings that steps name, and that a mechanic's goal is given.
import type { HostToolSite, StackSpec } from '../../providers/specs.js';
import type { MachineSpec } from '../../machine/machine.js';
import type { Action, ActionOf } from '../index.js';

type Goal = ActionOf<'mechanic'>;

/** The stack that a step acts on, in place of a machine. */
export function stackOf(action: Action, site?: HostToolSite): { name: string; spec?: StackSpec } | undefined {
  return action.kind === 'opentofu' ? { name: action.stack, spec: site?.opentofu[action.stack] } : undefined;
}

export function actionsGrantedTo({ builds = [], stacks = [] }: Goal): Action[] {
  return [
    ...builds.map((build) => ({ kind: 'packer', build }) as const),
    ...stacks.map((stack) => ({ kind: 'opentofu', command: 'apply', stack }) as const),
  ];
}

/** The name that an action asks for, and those of its sort that the goal has. */
export function grantAskedBy(action: Action, goal: Goal): [string, string[] | undefined] | undefined {
  if (action.kind === 'packer') return [action.build, goal.builds];
  return action.kind === 'opentofu' ? [action.stack, goal.stacks] : undefined;
}

export function describeGrants({ builds = [], stacks = [] }: Goal): [string, string[]][] {
  return [
    ['Packer builds that you may run', builds],
    ['OpenTofu stacks that you may apply and destroy', stacks],
  ];
}

export function describeMachine({ name, vagrant }: MachineSpec): string {
  return vagrant ? `${name} (the machine "${vagrant.name}" of the Vagrantfile in ${vagrant.dir})` : name;
}
