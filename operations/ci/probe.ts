import { badInput } from '../../domain/errors.js';
import type { Probe } from '../../domain/machine/reads.js';
import type { Call } from '../call.js';
import { resolveLogin, timeForShellRead } from '../machines/look.js';

/** Runs one of our own scripts, which changes nothing, on a machine. It needs no lease, and its output is masked. */
export async function probeMachine({ session, deadline }: Call, machine: string, probe: Probe): Promise<string> {
  const login = await resolveLogin(session, machine);
  if (login.machine.shell?.os === 'windows')
    throw badInput(`This tool needs a POSIX shell, and "${machine}" is Windows. Use vm_run.`);
  return session.engine.read('probe', { ...login, probe, withinMs: timeForShellRead(deadline) }, deadline);
}
