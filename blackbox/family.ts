// A mission's evidence is one black box for each of its jobs. A parent's names its children.
import { dirname, join } from 'node:path';
import type { JobEvent } from '../domain/event.js';
import { readEvents } from './events.js';
import { foldEvents } from './summaries.js';

export const siblingFolder = (folder: string, job: string): string => join(dirname(folder), job);

/** The ids of all the jobs below this one, each after its own children. */
export function descendantsOf(folder: string): string[] {
  const { children = [] } = foldEvents(folder).summary;
  return children.flatMap(({ job_id }) => [...descendantsOf(siblingFolder(folder, job_id)), job_id]);
}

export function familyFolders(folder: string): string[] {
  return [...descendantsOf(folder).map((job) => siblingFolder(folder, job)), folder];
}

export function familyHasOpenCommands(folder: string): boolean {
  return familyFolders(folder).some((each) => Object.keys(foldEvents(each).summary.open_commands).length > 0);
}

/** The event with this id, from the job or any job below it. */
export function findInFamily(folder: string, id: string): JobEvent | undefined {
  for (const each of familyFolders(folder)) for (const event of readEvents(each)) if (event.id === id) return event;
  return undefined;
}
