import type { ActionOf } from '../action.js';

export const HOST_TOOL_TRAITS = {
  vagrant: {
    primary: 'command' as const,
    needs: () => 'machine' as const,
    detail: (action: ActionOf<'vagrant'>) => `${action.command} ${action.with?.join(', ') ?? ''}`,
  },
  packer: { primary: 'build' as const, needs: () => undefined, detail: (action: ActionOf<'packer'>) => action.build },
  opentofu: {
    primary: 'command' as const,
    needs: () => undefined,
    detail: (action: ActionOf<'opentofu'>) => `${action.command} ${action.stack}`,
  },
  kvm: {
    primary: 'command' as const,
    needs: () => undefined,
    timeout: () => 60_000,
    detail: (action: ActionOf<'kvm'>) => action.command,
  },
};
