// A step's summary quotes the lines that decided it in one line. A face with room shows them as lines, and only once.
import { oneLine } from '../text/format.js';
import type { Excerpt } from './outcome.js';

const BEFORE_QUOTE = /It said: |; got:? /;
const COMPLAINT = /\b(error|fail(s|ed|ure)?|fatal|cannot|could not|unable to|no such|not found|denied)\b|^E: /i;

/** `text` without its quotation of `lines`, which may be cut short. `where` takes their place, as in "(below)". */
export function withoutQuote(text: string, lines: string[] = [], where = '(below)'): string {
  const quote = lines.map(oneLine).join(' | ');
  const marked = text.search(BEFORE_QUOTE);
  const start = marked < 0 || quote === '' ? -1 : text.indexOf(quote.slice(0, 12), marked + '; got'.length);
  if (start < 0) return text;
  let length = 0;
  while (length < quote.length && text[start + length] === quote[length]) length++;
  const rest = text.slice(start + length);
  if (length < quote.length && !rest.startsWith('…')) return text;
  return text.slice(0, start) + where + rest.replace(/^…/, '');
}

/** `text`, and what is to stand under it as in a terminal. A short value stays in its sentence. */
export function explain(text: string, { command, lines = [] }: Partial<Excerpt> = {}): [string, string[]] {
  const isShort = lines.length === 1 && lines.join().length <= 40 && text.includes(oneLine(lines.join()));
  const shown = isShort ? [] : lines;
  const isNamed = command === undefined || (shown.length === 0 && text.includes(oneLine(command)));
  return [withoutQuote(text, shown), transcriptOf({ command: isNamed ? undefined : command, lines: shown })];
}

export function transcriptOf({ command, lines = [] }: Partial<Excerpt>): string[] {
  const typed = command?.split('\n').map((each, at) => `${at === 0 ? '$' : '>'} ${each}`) ?? [];
  return [...typed, ...lines.map((line) => `| ${line}`)];
}

/** Where there is no room for all: from the line that has what a check forbids, or else from the first complaint. */
export function fromKeyLine(lines: string[], expected = ''): string[] {
  const forbidden = [...expected.matchAll(/not containing "([^"\\]+)/g)].map(([, text = '']) => text);
  const offending = lines.findIndex((line) => forbidden.some((text) => line.includes(text)));
  return lines.slice(Math.max(0, offending < 0 ? lines.findIndex((line) => COMPLAINT.test(line)) : offending));
}

/** What comes before the quotation, with the words that lead to it. */
export function leadOf(text: string): string {
  const marker = BEFORE_QUOTE.exec(text);
  return marker ? text.slice(0, marker.index + marker[0].length) : text;
}
