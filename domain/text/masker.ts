type Range = { start: number; end: number; label: string };

interface Needle {
  bytes: Buffer;
  label: string;
  /** Encoders break their output into lines wherever the column falls. */
  mayWrap?: boolean;
}

/** A label in masked bytes, and what it stands for. */
export interface Hidden {
  at: number;
  length: number;
  real: Buffer;
}

export interface Masked {
  bytes: Buffer;
  hidden: Hidden[];
  /** How much of the input is accounted for. The rest may be the start of a secret, and must be offered again. */
  consumed: number;
}

/** More may follow; the stream ended by itself; or it was cut off, perhaps in the middle of a secret. */
export type Ending = 'open' | 'complete' | 'cut';

const SHORTEST_TELLING_PREFIX = 4;
const SHORTEST_ENCODED = 8;
const ENDS_IN_WRAPPED_LINE = /[A-Za-z\d+/]{32}\r?\n?$/;

/** Replaces secrets with their names. It keeps no state, so a new worker can go on from any `consumed` offset. */
export class Masker {
  private readonly needles: Needle[];

  constructor(secrets: Iterable<[name: string, value: string]>) {
    this.needles = [...secrets].flatMap(([name, value]) => {
      const label = `[secret ${name}]`;
      return [
        ...spellingsOf(value).map((bytes) => ({ bytes, label })),
        ...base64FormsOf(value).map((bytes) => ({ bytes, label, mayWrap: true })),
      ];
    });
  }

  text(text: string): string {
    return this.needles.length === 0 ? text : this.chunk(Buffer.from(text), 'complete').bytes.toString();
  }

  /** Masks every string in a JSON value. */
  deep<Value>(value: Value): Value {
    if (this.needles.length === 0 || value === undefined) return value;
    const masked = JSON.stringify(value, (_, item: unknown) => (typeof item === 'string' ? this.text(item) : item));
    return JSON.parse(masked) as Value;
  }

  /** Overwrites each secret with stars, so that every other byte keeps its place. */
  blank(input: Buffer): Buffer {
    const blanked = Buffer.from(input);
    for (const { start, end } of this.search(input).found) blanked.fill('*', start, end);
    return blanked;
  }

  chunk(input: Buffer, ending: Ending): Masked {
    const { found: ranges, begun } = this.search(input);
    const partial = ending === 'complete' ? undefined : begun;
    if (partial && (ending === 'open' || partial.end - partial.start >= SHORTEST_TELLING_PREFIX)) ranges.push(partial);
    const merged = merge(ranges);
    const consumed = partial && ending === 'open' ? (merged.pop()?.start ?? 0) : input.length;
    const pieces: Buffer[] = [];
    const hidden: Hidden[] = [];
    let [at, size] = [0, 0];
    for (const { start, end, label } of merged) {
      const shown = Buffer.from(label);
      pieces.push(input.subarray(at, start), shown);
      hidden.push({ at: size + start - at, length: shown.length, real: input.subarray(start, end) });
      [at, size] = [end, size + start - at + shown.length];
    }
    const rest = input.subarray(at, consumed);
    return { bytes: pieces.length === 0 ? rest : Buffer.concat([...pieces, rest]), hidden, consumed };
  }

  /** Every whole secret, and the earliest that the end of the input may have cut short. */
  private search(input: Buffer): { found: Range[]; begun?: Range } {
    let unwrapped: Unwrapped | undefined;
    const [found, begun]: [Range[][], Range[]] = [[], []];
    for (const needle of this.needles) {
      const view = needle.mayWrap ? (unwrapped ??= new Unwrapped(input)) : undefined;
      const [haystack, placeOf] = [view?.bytes ?? input, (at: number): number => view?.placeOf(at) ?? at];
      const { bytes, label } = needle;
      found.push(
        startsIn(haystack, bytes).map((at) => ({ start: placeOf(at), end: placeOf(at + bytes.length - 1) + 1, label })),
      );
      const at = prefixAtEnd(haystack, bytes);
      if (at !== undefined && view?.isChance(at) !== true) begun.push({ start: placeOf(at), end: input.length, label });
    }
    return { found: found.flat(), begun: begun.sort((a, b) => a.start - b.start)[0] };
  }
}

/** Bytes without their line breaks. */
class Unwrapped {
  readonly bytes: Buffer;
  private places?: Uint32Array;

  constructor(private readonly input: Buffer) {
    this.bytes = Buffer.from(input.toString('latin1').replace(/[\r\n]+/g, ''), 'latin1');
  }

  /** A letter or two that end an ordinary line. Holding them back would hide the end of most output. */
  isChance(at: number): boolean {
    const tail = this.input.subarray(-40).toString('latin1');
    const isShort = at > 0 && this.bytes.length - at < SHORTEST_TELLING_PREFIX;
    return isShort && /[\r\n]$/.test(tail) && !ENDS_IN_WRAPPED_LINE.test(tail);
  }

  placeOf(at: number): number {
    this.places ??= Uint32Array.from(this.input.keys()).filter((place) => ![10, 13].includes(this.input[place] ?? 0));
    return this.places[at] ?? this.input.length;
  }
}

/** The forms in which programs commonly print a value that they were given. */
function spellingsOf(value: string): Buffer[] {
  if (value.trim() === '') return [];
  const texts = [value, value.trim(), value.replace(/\r?\n/g, '\r\n'), JSON.stringify(value).slice(1, -1)];
  texts.push(value.replaceAll("'", "'\\''"), encodeURIComponent(Buffer.from(value).toString()));
  return [...[...new Set(texts)].map((text) => Buffer.from(text)), Buffer.from(value, 'utf16le')];
}

/** For each of the three places in a group at which it can begin, the characters that depend on the value alone. */
function base64FormsOf(value: string): Buffer[] {
  const bytes = Buffer.from(value);
  if (value.trim() === '' || Math.floor((bytes.length * 4) / 3) < SHORTEST_ENCODED) return [];
  return [0, 1, 2].map((before) => {
    const encoded = Buffer.concat([Buffer.alloc(before), bytes]).toString('base64');
    return Buffer.from(encoded.slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3)));
  });
}

function startsIn(input: Buffer, bytes: Buffer): number[] {
  const starts: number[] = [];
  for (let start = input.indexOf(bytes); start >= 0; start = input.indexOf(bytes, start + 1)) starts.push(start);
  return starts;
}

function prefixAtEnd(input: Buffer, bytes: Buffer): number | undefined {
  for (let start = Math.max(0, input.length - bytes.length + 1); start < input.length; start++) {
    if (input[start] === bytes[0] && bytes.subarray(0, input.length - start).equals(input.subarray(start)))
      return start;
  }
  return undefined;
}

function merge(ranges: Range[]): Range[] {
  const merged: Range[] = [];
  for (const range of ranges.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = merged.at(-1);
    if (last && range.start < last.end) last.end = Math.max(last.end, range.end);
    else merged.push({ ...range });
  }
  return merged;
}
