import { z } from 'zod';
import { commandText, flag, text, timeLimit } from '../../domain/schema/fields.js';
import { commandOptions } from '../../domain/steps/commands/schemas.js';
import { defineOperation } from '../operation.js';
import { defineDirectTool } from './direct-tool.js';
import { callDirect, direct, vmName } from './direct.js';
import { resolveMachine } from './look.js';

export const vmRun = defineDirectTool({
  name: 'vm_run',
  effect: 'destroy',
  description:
    'Run a command in a machine, once. {{secrets.NAME}} is filled in as data. Returns exit_code and the end of the output, or after 45 s a job_id to follow.',
  input: z.strictObject({
    vm_name: vmName,
    command: commandText,
    ...commandOptions,
    background: flag.optional().describe('Start it and leave it running'),
    expect_reboot: flag.optional().describe('It reboots the machine; wait until that is back'),
    timeout: timeLimit.optional().describe('Kill it after this long, such as 90s or 3h'),
  }),
  action: (run) => ({ kind: 'run', ...run }),
});

const { shell, ...powerShellOptions } = commandOptions;

export const vmPowerShell = defineOperation({
  ...direct,
  name: 'vm_powershell',
  effect: 'destroy',
  description:
    'Run a PowerShell script in a machine, as vm_run does. On Windows it stops at its first error, and waits for GUI programs such as msiexec.',
  input: z.strictObject({
    vm_name: vmName,
    script: commandText,
    pwsh: flag.optional().describe('PowerShell 7 instead of Windows PowerShell 5.1'),
    ...powerShellOptions,
    timeout: timeLimit.optional().describe('Kill it after this long, such as 90s or 3h'),
  }),
  handle: async ({ vm_name, script, pwsh, timeout, ...options }, call) => {
    const isWindows = (await resolveMachine(call.session, vm_name, 'act')).shell?.os === 'windows';
    const shell = isWindows ? (pwsh ? 'pwsh' : undefined) : 'pwsh -NoProfile -NonInteractive -File';
    const action = { kind: 'run', command: script, shell, ...options } as const;
    return callDirect(call, { tool: 'vm_powershell', vm_name, timeout, action });
  },
});

export const vmFile = defineDirectTool({
  name: 'vm_file',
  effect: 'destroy',
  description:
    "Upload a host file to a machine, or download files into the job's black box and return their paths. Hashes are checked.",
  input: z
    .strictObject({
      vm_name: vmName,
      action: z.enum(['upload', 'download']),
      from: text.describe('A path or a glob'),
      to: text.optional().describe('upload: the path in the machine'),
      elevated: commandOptions.elevated,
    })
    .refine(({ action, to }) => (action === 'upload') === (to !== undefined), {
      path: ['to'],
      message: 'is needed for an upload, and only for an upload.',
    }),
  action: ({ action: kind, from, to = '', elevated }) =>
    kind === 'upload' ? { kind, from, to, elevated } : { kind, from, elevated },
});
