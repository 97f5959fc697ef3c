import type { Traits } from '../action-traits.js';
import type { ActionOf } from '../action.js';
import type { hostToolSchemas } from './actions.js';

export const HOST_TOOL_TRAITS: { [Kind in keyof typeof hostToolSchemas]: Traits<ActionOf<Kind>> } = {
  vagrant: {
    primary: 'command',
    needs: () => 'machine',
    detail: (action) => `${action.command} ${action.with?.join(', ') ?? ''}`,
  },
  packer: { primary: 'build', needs: () => undefined, detail: (action) => action.build },
  opentofu: { primary: 'command', needs: () => undefined, detail: (action) => `${action.command} ${action.stack}` },
  kvm: { primary: 'command', needs: () => undefined, timeout: () => 60_000, detail: (action) => action.command },
};
