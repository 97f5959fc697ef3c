// Shows a job as it goes, on standard error: plain lines, and on a terminal also a line that updates in place.
import { styleText } from 'node:util';
import type { Cursor } from '../blackbox/events.js';
import { FamilyLog } from '../blackbox/family-log.js';
import type { LogEntry } from '../blackbox/transcript.js';
import type { JobStatus } from '../domain/job/status.js';
import { clip, oneLine, printable } from '../domain/text/format.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const CLEAR_LINE = '\r\x1b[2K';

export class Progress {
  private readonly isLive = process.stderr.isTTY && process.env.TERM !== 'dumb';
  private waiting?: string;
  private frame = 0;
  private readonly log: FamilyLog;

  constructor(folder: string, cursor: Cursor = {}) {
    this.log = new FamilyLog(folder, cursor);
  }

  show(status: JobStatus): void {
    this.clear();
    for (const { entry, text } of this.log.read()) {
      if (entry.type !== 'job.ended') console.error(this.isLive && !process.env.NO_COLOR ? colour(entry, text) : text);
    }
    if (status.status !== 'IN_PROGRESS') return;
    const outcome = oneLine(printable(status.outcome));
    if (this.isLive) {
      process.stderr.write(
        clip(`${SPINNER[this.frame++ % SPINNER.length]} ${outcome}`, (process.stderr.columns || 80) - 2),
      );
      return;
    }
    // Waiting leaves no event, and a log that has gone quiet should say why.
    const waiting =
      outcome.startsWith('Waiting for') || status.phase === 'waiting_for_worker' ? status.phase : undefined;
    if (waiting && waiting !== this.waiting) console.error(outcome);
    this.waiting = waiting;
  }

  clear(): void {
    if (this.isLive) process.stderr.write(CLEAR_LINE);
  }
}

function colour(entry: LogEntry, text: string): string {
  if (entry.type === 'step.ended')
    return styleText(
      entry.outcome.status === 'ok' ? 'green' : entry.outcome.status === 'failed' ? 'red' : 'yellow',
      text,
    );
  if (entry.type === 'step.started') return styleText('bold', text);
  return entry.type === 'command.output' ? styleText('dim', text) : text;
}
