import { CheckrideError } from '../../domain/errors.js';
import type { VagrantSpec } from '../../domain/host-tools/specs.js';
import type { ShellSpec } from '../../domain/machine.js';
import type { Driver, DriverContext } from '../driver.js';
import type { Shell } from '../shell.js';
import { GuestControlTransport } from './guestcontrol.js';
import { shellWithoutAddress } from './no-login.js';
import { createPodmanShell } from './podman.js';
import { createPosixShell } from './posix/index.js';
import { createPowerShellShell } from './powershell/index.js';
import { SshTransport } from './ssh/transport.js';
import { createVagrantShell } from './vagrant.js';
import { WinRmTransport } from './winrm-transport.js';

export interface ShellContext extends DriverContext {
  /** Fills in the secrets that a template names. */
  reveal(template: string): string;
  driver(): Driver | undefined;
  vagrant?: VagrantSpec;
}

const SSH_PORT = 22;

export function createShell(spec: ShellSpec, context: ShellContext): Shell {
  if (spec.kind === 'podman') return createPodmanShell(spec, context);
  if (spec.kind === 'vagrant') return createVagrantShell(spec, context.vagrant as VagrantSpec, context);
  if (spec.kind !== 'guestcontrol' && spec.host === '') return shellWithoutAddress(context.name);
  const password = spec.password && context.reveal(spec.password);
  const windows = { machine: context.name, password, isDuplex: true };
  if (spec.kind === 'winrm') {
    const endpoint = { ...spec, user: context.reveal(spec.user), password: password ?? '' };
    return createPowerShellShell(new WinRmTransport(endpoint, context.name), windows);
  }
  if (spec.kind === 'guestcontrol') {
    const { name: machine, environment } = context;
    const login = { ...spec, machine, environment, user: context.reveal(spec.user), password: password ?? '' };
    const additions = new GuestControlTransport(login);
    return spec.os
      ? createPowerShellShell(additions, { ...windows, isDuplex: false })
      : createPosixShell(additions, machine);
  }
  const transport = new SshTransport({
    machine: context.name,
    folder: context.folder,
    host: spec.host,
    port: async () => spec.port ?? (await forwardedPort(SSH_PORT, context)),
    user: context.reveal(spec.user),
    key: spec.key,
    password,
    passphrase: spec.passphrase && context.reveal(spec.passphrase),
    agent: context.environment.SSH_AUTH_SOCK,
  });
  return spec.os === 'windows' ? createPowerShellShell(transport, windows) : createPosixShell(transport, context.name);
}

async function forwardedPort(guestPort: number, context: ShellContext): Promise<number> {
  const port = await context.driver()?.forwardedPort?.(guestPort);
  if (port === undefined) throw new CheckrideError('unreachable', `${context.name} is not running.`);
  return port;
}
