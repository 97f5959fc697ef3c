// The `kvm` toolset.
import { z } from 'zod';
import { defineDirectTool } from '../machines/direct-tool.js';
import type { Operation } from '../operation.js';

const DESCRIPTIONS = {
  unload: "Unload the host's KVM modules, so that VirtualBox can start VMs. The settings must allow it.",
  reload: 'Load the KVM modules that kvm_unload took out.',
};

export const KVM_TOOLS: Operation[] = (['unload', 'reload'] as const).map((command) =>
  defineDirectTool({
    name: `kvm_${command}`,
    toolset: 'kvm',
    effect: 'destroy',
    description: DESCRIPTIONS[command],
    input: z.strictObject({}),
    action: () => ({ kind: 'kvm', command }),
  }),
);
