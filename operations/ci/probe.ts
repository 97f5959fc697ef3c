import { CheckrideError } from '../../domain/errors.js';
import type { Probe } from '../../domain/machine/reads.js';
import type { Call } from '../call.js';
import { resolveLogin } from '../machines/look.js';

/** Kept back from the caller's deadline, so that the worker's own word on a timeout arrives. */
const ANSWER_MS = 3000;
const PROBE_MS = 40_000;

/** Runs one of our own scripts, which changes nothing, on a machine. It needs no lease, and its output is masked. */
export async function probeMachine({ session, deadline }: Call, machine: string, probe: Probe): Promise<string> {
  const login = await resolveLogin(session, machine);
  if (login.machine.shell?.os === 'windows')
    throw new CheckrideError('input', `This tool needs a POSIX shell, and "${machine}" is Windows. Use vm_run.`);
  const withinMs = Math.max(1, Math.min(deadline - Date.now() - ANSWER_MS, PROBE_MS));
  return session.engine.read('probe', { ...login, probe, withinMs }, deadline);
}
