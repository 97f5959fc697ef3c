import { clip, oneLine, printable } from '../domain/text/format.js';
import type { Cursor } from './events.js';
import { siblingFolder } from './family.js';
import { foldEvents } from './summaries.js';
import { describeEntry, readLog, type LogEntry } from './transcript.js';

export interface LogLine {
  entry: LogEntry;
  text: string;
}

// A parent's own lines already say these of its child.
const TOLD_BY_PARENT = ['job.started', 'job.ended'];

/** Follows a job's log together with those of its children, whose lines bear their names. */
export class FamilyLog {
  private readonly children = new Map<string, FamilyLog>();

  /** With a `cursor`, the children that are running are followed from their present end too. */
  constructor(
    private readonly folder: string,
    private readonly cursor: Cursor = {},
    private readonly label = '',
  ) {
    if (Object.keys(cursor).length === 0) return;
    for (const { job_id, name, ending } of foldEvents(folder).summary.children ?? [])
      if (!ending) this.follow(job_id, name, foldEvents(siblingFolder(folder, job_id)).cursor);
  }

  /** What has been added since the last call, in the order of time. */
  *read(): Generator<LogLine> {
    for (const entry of readLog(this.folder, this.cursor)) {
      if (entry.type === 'child.ended') {
        yield* this.readChildren();
        this.children.delete(entry.child);
      }
      const text = this.label && TOLD_BY_PARENT.includes(entry.type) ? undefined : describeEntry(entry);
      if (text !== undefined) yield { entry, text: this.label ? text.replace(/^/gm, () => this.label) : text };
      if (entry.type === 'child.started' && !this.children.has(entry.child)) this.follow(entry.child, entry.name, {});
    }
    yield* this.readChildren();
  }

  private readChildren(): LogLine[] {
    const lines = [...this.children.values()].flatMap((child) => [...child.read()]);
    return lines.sort((a, b) => a.entry.at.localeCompare(b.entry.at));
  }

  private follow(job: string, name: string, cursor: Cursor): void {
    const label = `${this.label}[${clip(oneLine(printable(name)), 40)}] `;
    this.children.set(job, new FamilyLog(siblingFolder(this.folder, job), cursor, label));
  }
}
