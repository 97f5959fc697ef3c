// Whether KVM lets VirtualBox have the processor.
import { release } from 'node:os';
import { isOlder, type PreflightFinding } from '../../../domain/job/preflight.js';
import { printedBy } from '../../../host/primitives/ask-program.js';
import { readIfPresent } from '../../../host/primitives/files.js';
import { findProgram } from '../../../host/primitives/programs.js';
import type { PreflightFacts } from '../provider.js';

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

export async function kvmFindings({
  machines,
  actions,
  version,
  environment,
}: PreflightFacts): Promise<PreflightFinding[]> {
  const unloadsKvm = actions.some((action) => action.kind === 'kvm' && action.command === 'unload');
  if (!version || unloadsKvm || !machines.some(({ willBoot }) => willBoot)) return [];
  const lsmod = findProgram('lsmod', environment, ['/usr/sbin', '/sbin']);
  const users = lsmod && /^kvm_(?:intel|amd) +\d+ +(\d+)/m.exec(await printedBy(lsmod, [], environment))?.[1];
  const takesAtLoad = readIfPresent('/sys/module/kvm/parameters/enable_virt_at_load')?.toString().trim() === 'Y';
  return kvmFinding({ users: users ? Number(users) : undefined, takesAtLoad, kernel: release(), virtualBox: version });
}
