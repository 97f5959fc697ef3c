// A session that is pinned to one machine. The inventory refuses it any other.
import { z } from 'zod';
import { resolveMachine } from '../machines/look.js';
import type { Operation } from '../operation.js';
import type { Session } from '../session.js';

export async function pinTo(session: Session, machine: string): Promise<void> {
  const { name, key } = await resolveMachine(session, machine, 'read');
  session.pin = { name, key };
}

/**
 * Fills in `vm_name`, unless a job or a recording says which machine. A plan is left alone too: one that names another
 * machine must be refused, and not run on this one.
 */
export function aimAtPin(
  { input, toolset }: Operation,
  given: Record<string, unknown> = {},
  { pin }: Session,
): Record<string, unknown> {
  const takesMachine = input instanceof z.ZodObject && 'vm_name' in input.shape && toolset !== 'jobs';
  const isAimed = 'job_id' in given || 'recording_id' in given;
  return pin && takesMachine && !isAimed ? { vm_name: pin.name, ...given } : given;
}
