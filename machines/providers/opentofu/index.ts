import { z } from 'zod';
import type { StackMember } from '../../../domain/providers/specs.js';
import type { ShellSpec } from '../../../domain/machine/machine.js';
import { identifier } from '../../../domain/schema/fields.js';
import { realFolder } from '../../../host/primitives/local-file.js';
import { rivalLogin } from '../login-address.js';
import type { Provider } from '../provider.js';

export const opentofu: Provider<StackMember> = {
  setting: z.strictObject({ stack: identifier, output: identifier }),
  complaint({ ssh, winrm, guestcontrol }) {
    if (guestcontrol) return rivalLogin('opentofu', { guestcontrol });
    const login = ssh ?? winrm;
    if (!login) return 'needs "ssh" or "winrm" beside "opentofu", to say how to log in.';
    return 'host' in login ? 'takes its host from OpenTofu. Remove "host".' : undefined;
  },
  identityOf: ({ stack, output }, site) =>
    site.settings.opentofu[stack] && `opentofu:${realFolder(site.settings.opentofu[stack].dir, site)}:${output}`,
  complete: (spec, { setting }) => ({ ...spec, opentofu: setting, shell: { ...spec.shell, host: '' } as ShellSpec }),
  findsLogin: 'any',
  load: async () => (await import('./runtime.js')).runtime,
};
