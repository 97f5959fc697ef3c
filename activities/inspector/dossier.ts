// The evidence as a model may go through it. It remembers what it has shown, and only that can be cited.
import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import type Anthropic from '@anthropic-ai/sdk';
import { readEvents } from '../../blackbox/events.js';
import { readRange } from '../../blackbox/output.js';
import { isInside } from '../../blackbox/paths.js';
import { describeEntry } from '../../blackbox/transcript.js';
import { badInput } from '../../domain/errors.js';
import type { Citation } from '../../domain/inspector/inspection.js';
import { outputPath, type JobEvent } from '../../domain/job/event.js';
import { clip, clipStart, oneLine, printable } from '../../domain/text/format.js';
import { imaging } from '../../host/primitives/imaging.js';

const SHOWN = { matches: 30, events: 60, length: 16_000, output: 1500 };
// The worker has heartbeats to send while a long record is read.
const BREATH_MS = 20;

export class Dossier {
  /** What was shown of each event, by its number. */
  private readonly shown = new Map<number, string | undefined>();

  constructor(
    private readonly folder: string,
    private readonly options: { width: number; maySee: (machine: string) => boolean },
  ) {}

  /** For events that the model has been told of in another way. */
  mention(events: number[]): void {
    for (const seq of events) this.shown.set(seq, undefined);
  }

  async search(wanted: string, after: number): Promise<string> {
    const lines: string[] = [];
    for await (const event of this.eventsFrom(after + 1)) {
      const text = this.textOf(event) ?? '';
      const at = text.toLowerCase().indexOf(wanted.toLowerCase());
      if (at < 0) continue;
      if (lines.length === SHOWN.matches) return [...lines, 'There are more: search again with "after".'].join('\n');
      const start = Math.max(text.lastIndexOf('\n', at) + 1, at - 100);
      lines.push(this.show(event, text.slice(start, start + 300)));
    }
    return lines.join('\n') || 'Nothing matches.';
  }

  async read(from: number): Promise<string> {
    const lines: string[] = [];
    for await (const event of this.eventsFrom(from)) {
      const text = this.textOf(event);
      if (text === undefined) continue;
      lines.push(
        this.show(event, event.type === 'command.output' ? clipStart(text, SHOWN.output) : clip(text, SHOWN.output)),
      );
      if (lines.length === SHOWN.events || lines.join().length > SHOWN.length) break;
    }
    return lines.join('\n') || 'There are no events from there on.';
  }

  async view(seq: number): Promise<Anthropic.ImageBlockParam> {
    for await (const event of this.eventsFrom(seq)) {
      if (event.seq !== seq || event.type !== 'frame' || !isInside(event.path)) break;
      if (!this.options.maySee(event.machine)) throw badInput(`${event.machine} is closed to agents.`);
      this.shown.set(seq, undefined);
      return this.imageOf(join(this.folder, event.path));
    }
    throw badInput(`Event ${seq} is not a frame. Search for "frame of".`);
  }

  async imageOf(file: string): Promise<Anthropic.ImageBlockParam> {
    const { width } = this.options;
    const fitted = (await imaging())(file).resize(width, Math.round(width * 0.8), {
      fit: 'inside',
      withoutEnlargement: true,
    });
    const data = (await fitted.jpeg({ quality: 90 }).toBuffer()).toString('base64');
    return { type: 'image', source: { type: 'base64', media_type: 'image/jpeg', data } };
  }

  /** The words are the record's own, so a citation cannot misquote. Throws for an event that was never shown. */
  async cite(events: number[]): Promise<Citation[]> {
    const unseen = events.filter((seq) => !this.shown.has(seq));
    if (unseen.length > 0)
      throw badInput(`You have not been shown event ${unseen.join(', ')}. Cite only what you have read.`);
    const citations: Citation[] = [];
    for await (const event of this.eventsFrom(Math.min(...events))) {
      if (event.seq > Math.max(...events)) break;
      if (!events.includes(event.seq)) continue;
      const text = clip(oneLine(printable(this.shown.get(event.seq) ?? this.textOf(event) ?? event.type)), 300);
      const isPicture = event.type === 'frame' && this.options.maySee(event.machine);
      citations.push({ event: event.seq, text, frame: isPicture ? join(this.folder, event.path) : undefined });
    }
    return citations;
  }

  private show({ seq, at }: JobEvent, text: string): string {
    this.shown.set(seq, text);
    return `event ${seq} (${at}): ${printable(text).trim().replaceAll('\n', '\n    ')}`;
  }

  private textOf(event: JobEvent): string | undefined {
    if (event.type === 'frame') return `frame of ${event.machine}${event.name ? `, "${event.name}"` : ''}`;
    if (event.type !== 'command.output') return describeEntry(event);
    const path = outputPath(event.command, event.channel);
    return isInside(path) ? readRange(this.folder, path, event.start, event.end).toString() : undefined;
  }

  private async *eventsFrom(first: number): AsyncGenerator<JobEvent> {
    let breathed = Date.now();
    for (const event of readEvents(this.folder)) {
      if (event.seq >= first) yield event;
      if (Date.now() - breathed < BREATH_MS) continue;
      await breathe();
      breathed = Date.now();
    }
  }
}
