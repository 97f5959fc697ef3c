import { clip, oneLine, printable } from '../domain/text/format.js';

/** One with no value shows as a dash. */
type Cell = string | number | boolean | null | undefined;

export function formatTable(headings: string[], rows: Cell[][], whenEmpty?: string): string {
  if (rows.length === 0 && whenEmpty !== undefined) return whenEmpty;
  const cells = [headings, ...rows.map((row) => row.map((cell) => clip(oneLine(printable(String(cell ?? '-'))), 100)))];
  const widths = headings.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export const formatFacts = (facts: Cell[][]): string => formatTable(['FACT', 'VALUE'], facts);
