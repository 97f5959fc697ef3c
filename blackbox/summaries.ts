// Status reads a cached summary and folds only the events after it, so its cost does not grow with the job.
import { join } from 'node:path';
import { fold } from '../domain/job/fold.js';
import { emptySummary, SUMMARY_FORMAT, type Summary } from '../domain/job/summary.js';
import { readJson, replaceFile } from '../host/primitives/files.js';
import { readEvents, type Cursor } from './events.js';
import { specIfSound } from './spec.js';

export interface Folded {
  cursor: Cursor;
  summary: Summary;
}

const cacheFile = (folder: string): string => join(folder, 'summary.json');

/** Pass the last result back in to read only what is new. */
export function foldEvents(folder: string, folded = readCache(folder)): Folded {
  for (const event of readEvents(folder, folded.cursor)) fold(folded.summary, event);
  const { started } = folded.summary;
  // The first event of a black box from 0.2.0 or before does not say.
  if (started) started.main_steps ??= specIfSound(folder)?.plan?.steps?.length;
  return folded;
}

export function cacheSummary(folder: string, folded: Folded): void {
  try {
    replaceFile(cacheFile(folder), JSON.stringify({ v: SUMMARY_FORMAT, ...folded }), { sync: false });
  } catch {
    // A full disk must not fail the event that was just written. Readers fold on from the older cache.
  }
}

function readCache(folder: string): Folded {
  try {
    const cached = readJson<Folded & { v: number }>(cacheFile(folder));
    if (cached?.v === SUMMARY_FORMAT) return cached;
  } catch {
    // It is only a cache: the events are folded from the start.
  }
  return { cursor: {}, summary: emptySummary() };
}
