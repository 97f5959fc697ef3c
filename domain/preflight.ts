// What a plan will ask of the host, known before it has touched anything.
import type { Action } from './action.js';
import type { JobSpec } from './job.js';
import { allSteps, type Step } from './plan/plan.js';

export const PREFLIGHT_MODES = ['gate', 'warn', 'off'] as const;
export type PreflightMode = (typeof PREFLIGHT_MODES)[number];

/** Begins whatever a job says about a finding. */
export const PREFLIGHT = 'Preflight: ';

export interface PreflightFinding {
  /** What was found, and what to do about it. */
  text: string;
  /** The step will refuse for the same reason, before it does any harm. */
  isRepeated?: boolean;
}

export function boots(action: Action): boolean {
  if (action.kind === 'vagrant') return action.command === 'up' || action.command === 'reload';
  return action.kind === 'start' || action.kind === 'restore';
}

function builds(action: Action): boolean {
  return ['create', 'vagrant', 'packer', 'opentofu'].includes(action.kind);
}

/** A direct call that only switches a machine on says what is wrong as quickly by trying. */
export function needsPreflight({ plan, role, parent, site }: JobSpec): boolean {
  if (parent !== null || plan.preflight === 'off') return false;
  const hasDriver = ({ machine = '' }: Step): boolean => site.machines[machine]?.driver !== undefined;
  return allSteps(plan).some(
    (step) => builds(step.action) || (role !== 'direct' && boots(step.action) && hasDriver(step)),
  );
}

export function isOlder(version: string, than: string): boolean {
  return version.localeCompare(than, 'en', { numeric: true }) < 0;
}

export interface KvmFacts {
  /** How many users kvm_intel or kvm_amd has; `undefined` if neither is loaded. */
  users?: number;
  /** From Linux 6.12 on, KVM takes the processor as it loads, unless it is told not to. */
  takesAtLoad: boolean;
  kernel: string;
  virtualBox: string;
}

export function kvmFinding({ users, takesAtLoad, kernel, virtualBox }: KvmFacts): PreflightFinding[] {
  // These releases ask KVM for the processor instead of taking it.
  const canShare = !isOlder(virtualBox, '7.2.2') && !isOlder(kernel, '6.16');
  if (users === undefined || (users === 0 && (!takesAtLoad || canShare))) return [];
  const fix =
    users > 0 ? "Stop KVM's VMs." : 'Run "sudo modprobe -r kvm_intel kvm_amd", or begin the plan with "kvm: unload".';
  return [{ text: `KVM holds the processor, so VirtualBox cannot start a VM. ${fix}` }];
}
