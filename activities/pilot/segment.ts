// One conversation with the model. It only ever grows, because the API ties the model's reasoning to all before it.
import type Anthropic from '@anthropic-ai/sdk';
import { appendToSegment, readPicture, readSegment } from '../../blackbox/segments.js';
import type { Picture, PilotSite, SegmentMark } from '../../domain/pilot/records.js';
import type { Toolbox } from './assignment.js';
import type { ModelRequest } from './model.js';

export type Part = Anthropic.TextBlockParam | ({ type: 'picture' } & Picture);
export type Result = Omit<Anthropic.ToolResultBlockParam, 'content'> & { content: Part[] };

export type Line =
  | ({ role: 'system' } & Toolbox)
  | { role: 'user'; turn: number; content: (Part | Result)[] }
  /** A reply that is `unused` is evidence only, and is never sent back. */
  | { role: 'assistant' | 'unused'; turn: number; content: Anthropic.ContentBlock[] };

// Room for long reasoning and a long script in one reply.
const MAX_TOKENS = 32_000;

export class Segment {
  private constructor(
    private readonly folder: string,
    readonly mark: SegmentMark,
    private readonly stored: Line[],
    private readonly pending: Line[],
  ) {}

  static open(folder: string, mark: SegmentMark): Segment {
    return new Segment(folder, mark, readSegment<Line>(folder, mark.number, mark.end), []);
  }

  static begin(folder: string, number: number, step: string, toolbox: Toolbox): Segment {
    const head: Line = { role: 'system', ...toolbox };
    return new Segment(folder, { number, step, end: 0, tokens: 0 }, [], [head]);
  }

  get isNew(): boolean {
    return this.stored.length === 0;
  }

  get head(): Extract<Line, { role: 'system' }> {
    return (this.stored[0] ?? this.pending[0]) as Segment['head'];
  }

  /** The bytes and images of the request that would carry `next` too. */
  measure(next: (Part | Result)[]): { bytes: number; images: number } {
    const parts = [...this.stored.flatMap((line) => (line.role === 'user' ? line.content : [])), ...next];
    const pictures = picturesIn(parts);
    const imageBytes = pictures.reduce((sum, { bytes }) => sum + Math.ceil((bytes * 4) / 3), 0);
    return { bytes: this.mark.end + JSON.stringify(next).length + imageBytes, images: pictures.length };
  }

  add(line: Line): void {
    this.pending.push(line);
  }

  request({ model, effort }: PilotSite): ModelRequest {
    const cache_control = { type: 'ephemeral' } as const;
    return {
      model,
      max_tokens: MAX_TOKENS,
      thinking: { type: 'adaptive', display: 'summarized' },
      output_config: { effort },
      // The first mark outlives the segment. The API moves the second along with the conversation.
      system: [{ type: 'text', text: this.head.system, cache_control }],
      cache_control,
      tools: this.head.tools,
      messages: [...this.stored, ...this.pending].flatMap((line) => this.messageOf(line)),
    };
  }

  save(): ReturnType<typeof appendToSegment> {
    return appendToSegment(this.folder, this.mark.number, this.mark.end, this.pending);
  }

  private messageOf(line: Line): Anthropic.MessageParam[] {
    if (line.role === 'assistant')
      return [{ role: 'assistant', content: line.content as Anthropic.ContentBlockParam[] }];
    if (line.role !== 'user') return [];
    const content = line.content.map((part) =>
      part.type === 'tool_result'
        ? { ...part, content: part.content.map((each) => this.blockOf(each)) }
        : this.blockOf(part),
    );
    return [{ role: 'user', content }];
  }

  private blockOf(part: Part): Anthropic.TextBlockParam | Anthropic.ImageBlockParam {
    if (part.type === 'text') return part;
    const media_type = part.path.endsWith('.png') ? 'image/png' : 'image/jpeg';
    return {
      type: 'image',
      source: { type: 'base64', media_type, data: readPicture(this.folder, part).toString('base64') },
    };
  }
}

/** The pictures of a whole screen, to which coordinates can refer. */
export function screensIn(parts: (Part | Result)[]): Picture[] {
  return picturesIn(parts).filter(({ frame_id }) => frame_id !== undefined);
}

export function picturesIn(parts: (Part | Result)[]): Picture[] {
  return parts
    .flatMap((part) => (part.type === 'tool_result' ? part.content : [part]))
    .flatMap((part) => (part.type === 'picture' ? [part] : []))
    .map(({ type, ...picture }) => picture);
}
