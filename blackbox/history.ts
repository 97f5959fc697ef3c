// All that led to a job's state: for one that was rewound, its ancestors' events up to the checkpoint, then its own.
import { badInput } from '../domain/errors.js';
import type { JobSpec } from '../domain/job/job.js';
import type { Moment } from '../domain/rewind/checkpoints.js';
import { readEvents } from './events.js';
import { siblingFolder } from './family.js';
import { readSpec } from './spec.js';

export function historyOf(folder: string, spec: JobSpec): Moment[] {
  const own = [...readEvents(folder)].map((event) => ({ event, folder, spec }));
  return [...inheritedBy(folder, spec), ...own];
}

export function inheritedBy(folder: string, { id, forked_from, rewind }: JobSpec): Moment[] {
  if (forked_from === null || !rewind) return [];
  const source = siblingFolder(folder, forked_from);
  const spec = readSpec(source);
  if (!spec) throw badInput(`Job ${id} goes on from job ${forked_from}, whose black box is gone.`);
  return historyOf(source, spec).slice(0, rewind.events);
}
