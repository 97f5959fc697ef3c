// A repair as an edit of the plan's own text, and edits as a unified diff.
import { isMap, isNode, LineCounter, parseDocument, visit, type Node, type YAMLSeq } from 'yaml';
import type { Step } from '../plan/plan.js';
import type { Edit, PlanSource } from './healing.js';
import { writeSteps, writtenStep, type Entry } from './writing.js';

const CONTEXT = 3;

/** Nothing if the step is not written out at its place, as one that comes from an alias is not. */
export function editOf({ name, text }: PlanSource, { place, machine }: Step, entries: Entry[]): Edit | undefined {
  const found = findStep(text, place?.line, place?.column);
  if (!found?.item.range) return undefined;
  const { item, list } = found;
  const option = (key: string): string | undefined => (isMap(item) ? (item.get(key) as string | undefined) : undefined);
  const steps = entries.map((entry) => ({
    ...entry,
    machine: entry.machine === machine ? option('machine') : entry.machine,
    ...(entry.inherits && { name: option('name'), timeout: option('timeout') }),
  }));
  let [start, end] = found.item.range;
  end = start + text.slice(start, end).trimEnd().length;
  const lineStart = text.lastIndexOf('\n', start) + 1;
  let replacement: string;
  if (list.flow) {
    replacement = steps.map((step) => JSON.stringify(writtenStep(step))).join(', ');
    if (steps.length === 0) end += /^\s*,/.exec(text.slice(end))?.[0].length ?? 0;
  } else {
    const dash = /^( *)- +$/.exec(text.slice(lineStart, start));
    if (!dash) return undefined;
    start = lineStart;
    replacement = writeSteps(steps)
      .map((line) => dash[1] + line)
      .join(text.includes('\r\n') ? '\r\n' : '\n');
  }
  const lineEnd = text.includes('\n', end) ? text.indexOf('\n', end) : text.length;
  const removed = text.slice(lineStart, lineEnd).split('\n');
  const rewritten = text.slice(lineStart, start) + replacement + text.slice(end, lineEnd);
  const added = rewritten.trim() === '' ? [] : rewritten.split('\n');
  let line = text.slice(0, lineStart).split('\n').length;
  while (removed.length > 0 && removed.at(-1) === added.at(-1)) [removed, added].forEach((lines) => lines.pop());
  for (; removed.length > 0 && removed[0] === added[0]; line++) [removed, added].forEach((lines) => lines.shift());
  return removed.length + added.length === 0 ? undefined : { file: name, line, removed: removed.length, added };
}

function findStep(text: string, line?: number, column?: number): { item: Node; list: YAMLSeq } | undefined {
  const lineCounter = new LineCounter();
  let found: ReturnType<typeof findStep>;
  visit(parseDocument(text, { schema: 'failsafe', lineCounter }), {
    Seq(_, list) {
      for (const item of list.items.filter(isNode)) {
        const at = lineCounter.linePos(item.range?.[0] ?? 0);
        if (at.line === line && at.col === column && isMap(item)) found ??= { item, list };
      }
    },
  });
  return found;
}

/** As `git apply` and `patch -p1` read it. Of edits that overlap, as in a file that is included twice, the first counts. */
export function diffOf(sources: PlanSource[], edits: Edit[]): string {
  return sources
    .flatMap(({ name, text }) => {
      const own = edits.filter(({ file }) => file === name).sort((a, b) => a.line - b.line);
      const path = name.replaceAll('\\', '/').replace(/^\//, '');
      const tab = path.includes(' ') ? '\t' : '';
      return own.length === 0 ? [] : [`--- a/${path}${tab}`, `+++ b/${path}${tab}`, ...hunksOf(text, own)];
    })
    .map((line) => `${line}\n`)
    .join('');
}

function hunksOf(text: string, edits: Edit[]): string[] {
  const isUnended = !text.endsWith('\n');
  const lines = text.split('\n').slice(0, isUnended ? undefined : -1);
  const marked = (mark: string, from: number, to: number): string[] =>
    lines
      .slice(from, to)
      .map(
        (line, at) =>
          mark + line + (isUnended && from + at === lines.length - 1 ? '\n\\ No newline at end of file' : ''),
      );
  const hunks: { start: number; end: number; body: string[] }[] = [];
  for (const edit of edits) {
    let { removed, added } = edit;
    let at = edit.line - 1;
    // Lines that follow one with no end must give it one.
    if (isUnended && at === lines.length) [at, removed, added] = [at - 1, 1, [...lines.slice(-1), ...added]];
    let hunk = hunks.at(-1);
    if (hunk && at < hunk.end) continue;
    if (!hunk || at - hunk.end > 2 * CONTEXT) {
      const start = Math.max(0, at - CONTEXT);
      hunks.push((hunk = { start, end: start, body: [] }));
    }
    hunk.body.push(...marked(' ', hunk.end, at), ...marked('-', at, at + removed), ...added.map((line) => `+${line}`));
    hunk.end = at + removed;
  }
  let shift = 0;
  return hunks.flatMap(({ start, end, body: changes }) => {
    const body = [...changes, ...marked(' ', end, end + CONTEXT)];
    const [before = 0, after = 0] = ['+', '-'].map((mark) => body.filter((line) => !line.startsWith(mark)).length);
    const head = `@@ -${start + 1},${before} +${start + 1 + shift},${after} @@`;
    shift += after - before;
    return [head, ...body];
  });
}
