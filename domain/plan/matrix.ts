// From what is written under `matrix` to its cells.
import { z } from 'zod';
import { isMapping } from '../schema/document.js';
import { identifier, oneOrMany } from '../schema/fields.js';
import { checkAgainst, fault, type Checked } from '../schema/problems.js';
import { referencesIn } from '../text/template.js';
import { PLAN_LIMITS } from './limits.js';

export type Cell = Record<string, string>;

const value = z
  .string()
  .max(PLAN_LIMITS.valueBytes)
  .refine((text) => !text.includes('\0'), 'holds a NUL character. Remove it.')
  .refine((text) => referencesIn(text).length === 0, 'holds a {{…}}, but values are plain data.');
const axesSchema = z.record(identifier, oneOrMany(value));
const cellsSchema = z.array(z.record(identifier, value)).min(1);

/** A value that the caller gives keeps the cells that have it, or else takes the place of theirs. */
export function readMatrix(written: unknown, given: Cell): Checked<Cell[]> {
  const { value: all, problems } = Array.isArray(written) ? readCells(written) : readAxes(written);
  if (problems) return { problems };
  let cells = all;
  for (const [name, wanted] of Object.entries(given).filter(([key]) => Object.hasOwn(all[0] ?? {}, key))) {
    const matching = cells.filter((cell) => cell[name] === wanted);
    cells = matching.length > 0 ? matching : cells.map((cell) => ({ ...cell, [name]: wanted }));
  }
  return { value: [...new Map(cells.map((cell) => [JSON.stringify(Object.entries(cell).sort()), cell])).values()] };
}

export function nameOfCell(cell: Cell): string {
  return Object.entries(cell)
    .map(([name, chosen]) => `${name}=${chosen}`)
    .join(', ');
}

function readAxes(written: unknown): Checked<Cell[]> {
  if (!isMapping(written) || Object.keys(written).length === 0)
    return fault([], '"matrix" takes variables with their values, such as { version: [1, 2] }, or a list of cells.');
  const { value: axes, problems } = checkAgainst(axesSchema, written, 'matrix');
  if (problems) return { problems };
  const size = Object.values(axes).reduce((product, values) => product * values.length, 1);
  if (size > PLAN_LIMITS.children)
    return fault([], `The matrix has ${size} cells, past the limit of ${PLAN_LIMITS.children}. Drop some values.`);
  const cells = Object.entries(axes).reduce<Cell[]>(
    (partial, [name, values]) => partial.flatMap((cell) => values.map((chosen) => ({ ...cell, [name]: chosen }))),
    [{}],
  );
  return { value: cells };
}

function readCells(written: unknown[]): Checked<Cell[]> {
  const checked = checkAgainst(cellsSchema, written, 'matrix');
  const names = (checked.value ?? []).map((cell) => Object.keys(cell).sort().join(', '));
  const odd = names.findIndex((each) => each === '' || each !== names[0]);
  if (odd < 0) return checked;
  const message = `Each cell of a matrix sets the same variables${names[0] ? `: ${names[0]}` : ', at least one'}.`;
  return fault([odd], message);
}
