import { noAnswer } from '../../domain/errors.js';
import type { SshSpec, WinRmSpec } from '../../domain/machine/machine.js';
import type { DriverContext } from '../context.js';
import type { Driver } from '../driver.js';
import { SSH_PORT } from '../providers/login-address.js';
import type { Shell } from '../shell.js';
import { createPosixShell } from './posix/index.js';
import { createPowerShellShell } from './powershell/index.js';
import { SshTransport } from './ssh/transport.js';
import { WinRmTransport } from './winrm-transport.js';

export interface ShellContext extends DriverContext {
  /** Fills in the secrets that a template names. */
  reveal(template: string): string;
  driver(): Driver | undefined;
}

export function createShell(spec: SshSpec | WinRmSpec, context: ShellContext): Shell {
  const password = spec.password && context.reveal(spec.password);
  const windows = { machine: context.name, password, isDuplex: true };
  if (spec.kind === 'winrm') {
    const endpoint = { ...spec, user: context.reveal(spec.user), password: password ?? '' };
    return createPowerShellShell(new WinRmTransport(endpoint, context.name), windows);
  }
  const transport = new SshTransport({
    machine: context.name,
    folder: context.folder,
    host: spec.host,
    port: async () => spec.port ?? (await forwardedSshPort(context)),
    user: context.reveal(spec.user),
    key: spec.key,
    password,
    passphrase: spec.passphrase && context.reveal(spec.passphrase),
    agent: context.environment.SSH_AUTH_SOCK,
  });
  return spec.os === 'windows' ? createPowerShellShell(transport, windows) : createPosixShell(transport, context.name);
}

async function forwardedSshPort(context: ShellContext): Promise<number> {
  const port = await context.driver()?.forwardedPort?.(SSH_PORT);
  if (port === undefined) throw noAnswer(`${context.name} is not running.`);
  return port;
}
