// The `kvm` toolset.
import { z } from 'zod';
import { callDirect, direct } from '../machines/direct.js';
import { defineOperation, type Operation } from '../operation.js';

const DESCRIPTIONS = {
  unload: "Unload the host's KVM modules, so that VirtualBox can start VMs. The settings must allow it.",
  reload: 'Load the KVM modules that kvm_unload took out.',
};

export const KVM_TOOLS: Operation[] = (['unload', 'reload'] as const).map((command) =>
  defineOperation({
    ...direct,
    name: `kvm_${command}`,
    toolset: 'kvm',
    effect: 'destroy',
    description: DESCRIPTIONS[command],
    input: z.strictObject({}),
    handle: (_, call) => callDirect(call, { tool: `kvm_${command}`, action: { kind: 'kvm', command } }),
  }),
);
