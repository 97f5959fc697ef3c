import { CheckrideError } from '../../domain/errors.js';
import type { PodmanSpec } from '../../domain/host-tools/specs.js';
import { oneLine } from '../../domain/text.js';
import { environmentFor } from '../../host/programs.js';
import type { DriverContext } from '../driver.js';
import { requirePodman } from '../drivers/podman/program.js';
import type { Shell } from '../shell.js';
import { execLocally } from './local-transport.js';
import { createPosixShell } from './posix/index.js';
import type { Transport } from './transport.js';

// podman's own failures, and the shell killed as its container stops. Our scripts exit with none of these.
const LOST = [125, 137, 143, 255];

export function createPodmanShell({ container }: PodmanSpec, { name, environment }: DriverContext): Shell {
  const transport: Transport = {
    disconnect: () => undefined,
    async exec(commandLine, exchange) {
      const args = ['exec', '--interactive', container, 'sh', '-c', commandLine];
      const exit = await execLocally([requirePodman(environment), ...args], environmentFor(environment), exchange);
      if (!LOST.includes(exit.code)) return exit;
      throw new CheckrideError(
        'unreachable',
        `podman exec in ${name} failed: ${oneLine(exit.stderr) || 'it stopped'}.`,
      );
    },
  };
  return createPosixShell(transport, name);
}
