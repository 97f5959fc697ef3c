type Range = { start: number; end: number; label: string };

interface Needle {
  bytes: Buffer;
  label: string;
}

export interface Masked {
  bytes: Buffer;
  /** How much of the input is accounted for. The rest may be the start of a secret, and must be offered again. */
  consumed: number;
}

/** More may follow; the stream ended by itself; or it was cut off, perhaps in the middle of a secret. */
export type Ending = 'open' | 'complete' | 'cut';

const SHORTEST_TELLING_PREFIX = 4;
const SHORTEST_ENCODED = 8;

/** Replaces secrets with their names. It keeps no state, so a new worker can go on from any `consumed` offset. */
export class Masker {
  private readonly needles: Needle[];

  constructor(secrets: Iterable<[name: string, value: string]>) {
    this.needles = [...secrets].flatMap(([name, value]) =>
      spellingsOf(value).map((bytes) => ({ bytes, label: `[secret ${name}]` })),
    );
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
    for (const { start, end } of this.needles.flatMap((needle) => occurrences(input, needle)))
      blanked.fill('*', start, end);
    return blanked;
  }

  chunk(input: Buffer, ending: Ending): Masked {
    const ranges = this.needles.flatMap((needle) => occurrences(input, needle));
    const partial = ending === 'complete' ? undefined : this.partialAtEnd(input);
    if (partial && (ending === 'open' || partial.end - partial.start >= SHORTEST_TELLING_PREFIX)) ranges.push(partial);
    const merged = merge(ranges);
    const consumed = partial && ending === 'open' ? (merged.pop()?.start ?? 0) : input.length;
    const pieces: Buffer[] = [];
    let at = 0;
    for (const range of merged) {
      pieces.push(input.subarray(at, range.start), Buffer.from(range.label));
      at = range.end;
    }
    const rest = input.subarray(at, consumed);
    return { bytes: pieces.length === 0 ? rest : Buffer.concat([...pieces, rest]), consumed };
  }

  private partialAtEnd(input: Buffer): Range | undefined {
    let earliest: Range | undefined;
    for (const { bytes, label } of this.needles) {
      for (
        let start = Math.max(0, input.length - bytes.length + 1);
        start < (earliest?.start ?? input.length);
        start++
      ) {
        if (input[start] === bytes[0] && bytes.subarray(0, input.length - start).equals(input.subarray(start))) {
          earliest = { start, end: input.length, label };
        }
      }
    }
    return earliest;
  }
}

/** The forms in which programs commonly print a value that they were given. */
function spellingsOf(value: string): Buffer[] {
  if (value.trim() === '') return [];
  const base64 = Buffer.from(value).toString('base64');
  // The last characters of base64 depend on what follows the value, such as the newline of `echo`.
  const stableBase64 = base64.slice(0, Math.floor((Buffer.byteLength(value) * 4) / 3));
  const texts = [value, value.trim(), value.replace(/\r?\n/g, '\r\n'), JSON.stringify(value).slice(1, -1)];
  texts.push(value.replaceAll("'", "'\\''"), encodeURIComponent(Buffer.from(value).toString()));
  if (stableBase64.length >= SHORTEST_ENCODED) texts.push(stableBase64);
  return [...[...new Set(texts)].map((text) => Buffer.from(text)), Buffer.from(value, 'utf16le')];
}

function occurrences(input: Buffer, { bytes, label }: Needle): Range[] {
  const found: Range[] = [];
  for (let start = input.indexOf(bytes); start >= 0; start = input.indexOf(bytes, start + 1)) {
    found.push({ start, end: start + bytes.length, label });
  }
  return found;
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
