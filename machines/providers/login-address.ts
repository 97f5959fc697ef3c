import { servicePort, type LoginEntry } from '../../domain/settings/login.js';
import { LOOPBACK } from '../../host/primitives/ports.js';

export const SSH_PORT = 22;

export function addressOf({ ssh, winrm }: LoginEntry): string | undefined {
  const shell = ssh ?? winrm;
  const port = shell?.port ?? (winrm ? servicePort(winrm) : SSH_PORT);
  const host = shell?.host?.toLowerCase() ?? LOOPBACK;
  return shell && `${['localhost', '::1'].includes(host) ? LOOPBACK : host}:${port}`;
}

/** For a provider that logs in by itself. */
export function rivalLogin(provider: string, entry: LoginEntry): string | undefined {
  const rival = (['guestcontrol', 'ssh', 'winrm'] as const).find((key) => entry[key]);
  return rival && `has both ${provider} and ${rival}. Keep one of them.`;
}
