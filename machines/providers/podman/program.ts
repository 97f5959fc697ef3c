import { execa } from 'execa';
import { hostFault, machineFault, noAnswer } from '../../../domain/errors.js';
import type { HostEnvironment } from '../../../domain/machine/machine.js';
import { clipStart, oneLine, printable } from '../../../domain/text/format.js';
import { unattended } from '../../../host/primitives/ask-program.js';
import { findProgram } from '../../../host/primitives/programs.js';

export const findPodman = (environment: HostEnvironment): string | undefined =>
  findProgram('podman', environment, ['/opt/podman/bin']);

export function requirePodman(environment: HostEnvironment): string {
  const program = findPodman(environment);
  if (program) return program;
  throw hostFault('podman was not found. Install it, or add it to PATH.');
}

/** Returns standard output. `doing` completes "podman could not …". */
export async function podman(
  environment: HostEnvironment,
  args: string[],
  doing: string,
  timeout = 60_000,
): Promise<string> {
  const { failed, timedOut, stdout, stderr } = await execa(requirePodman(environment), args, {
    ...unattended(environment),
    timeout,
  });
  if (!failed) return stdout;
  if (timedOut) throw noAnswer(`podman did not ${doing} within ${timeout / 1000} s.`);
  throw machineFault(`podman could not ${doing}: ${clipStart(oneLine(printable(stderr)), 500)}`);
}
