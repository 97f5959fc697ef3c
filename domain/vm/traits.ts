// The rows of these actions in the table of ../action-traits.ts, and what else a plan's reader asks about them.
import type { Action, ActionOf } from '../action.js';
import type { MachineSpec } from '../machine.js';

const MINUTE = 60_000;
const brief = { needs: () => 'driver' as const, timeout: () => 10 * MINUTE };
const long = { ...brief, timeout: () => 30 * MINUTE };
const byId = { ...long, primary: 'id', detail: ({ id }: { id?: string }) => id } as const;

export const VM_TRAITS = {
  create: {
    needs: brief.needs,
    detail: ({ clone, image, ova, disk, iso }: ActionOf<'create'>) => `from ${clone ?? image ?? ova ?? disk ?? iso}`,
  },
  configure: {
    ...brief,
    detail: ({ kind, remove, ...change }: ActionOf<'configure'>) => Object.keys({ ...change, ...remove }).join(', '),
  },
  insert: { ...brief, primary: 'iso', detail: ({ iso }: ActionOf<'insert'>) => iso },
  eject: { ...brief, primary: 'drive' },
  pause: brief,
  resume: brief,
  reset: long,
  delete_snapshot: { ...long, primary: 'name', detail: ({ name }: { name: string }) => name },
  delete: { ...long, detail: ({ permanent }: ActionOf<'delete'>) => (permanent ? 'for good' : undefined) },
  recover: byId,
  purge: byId,
} as const;

/** The host files that a step makes a machine from, or puts into one. */
export function discsIn(action: Action): string[] {
  if (action.kind === 'insert') return [action.iso];
  if (action.kind !== 'create') return [];
  const files = [action.iso, action.disk, action.ova, ...Object.values(action.answer_files ?? {})];
  return files.filter((file) => file !== undefined);
}

export function unfitnessForVm(action: Action, machine: MachineSpec): string | undefined {
  const { kind } = action;
  const { name } = machine;
  const isDestructive = kind === 'delete' || kind === 'purge' || (kind === 'create' && action.replace);
  if (isDestructive && machine.protected)
    return `"${name}" is protected, so it is never deleted. Remove the step, or "protected" from its entry.`;
  if ((kind === 'create' || kind === 'delete') && machine.vagrant)
    return `"${name}" belongs to Vagrant. Use "vagrant: ${kind === 'create' ? 'up' : 'destroy'}".`;
  return kind === 'create' && machine.ephemeral
    ? `"${name}" is ephemeral, so each job gets a new clone of it anyway. Remove the step.`
    : undefined;
}
