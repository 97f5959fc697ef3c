import { z } from 'zod';
import { CheckrideError } from '../../domain/errors.js';
import type { Schedule } from '../../domain/schedule/schedule.js';
import { suggestion } from '../../domain/spelling.js';
import { ScheduleBook } from '../../host/schedule-book.js';
import { Inventory } from '../machines/inventory.js';
import type { Session } from '../session.js';
import { loadWorkspace } from '../workspace.js';

export const scheduleName = z
  .string()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N}_. -]{0,99}$/u,
    'is not a valid name. Use up to 100 letters, digits, spaces, "_", "." and "-".',
  );

export function schedulesOf(session: Session): Schedule[] {
  const { project } = loadWorkspace(session);
  return ScheduleBook.all(session.home).filter((schedule) => schedule.project === project);
}

export function findSchedule(session: Session, name: string): Schedule {
  const schedules = schedulesOf(session);
  const found = schedules.find((schedule) => schedule.name === name);
  if (found) return found;
  const elsewhere = ScheduleBook.all(session.home).find((schedule) => schedule.name === name);
  const hint = elsewhere
    ? `The project in ${elsewhere.caller.cwd} has one.`
    : suggestion(
        name,
        schedules.map((schedule) => schedule.name),
      ) || 'It has none.';
  throw new CheckrideError('input', `This project has no schedule "${name}". ${hint}`);
}

/** A schedule on a machine that agents may not act on is a person's to change, stop or start. */
export async function requireRightsOver(session: Session, { name, machines }: Schedule): Promise<void> {
  if (session.audience !== 'agent') return;
  const inventory = new Inventory(session, loadWorkspace(session));
  for (const machine of machines) {
    const { agents = 'full' } = (await inventory.findIfKnown(machine)) ?? {};
    if (agents === 'full') continue;
    throw new CheckrideError(
      'input',
      `The schedule ${name} runs on ${machine}, which is set to "agents: ${agents}", so only a person may direct it.`,
    );
  }
}
