// HTML in which every value is text unless it is itself markup.
import { printable } from '../../domain/text/format.js';

class Markup {
  constructor(readonly source: string) {}
}

export type { Markup };
export type Content = Markup | string | number | false | null | undefined | Content[];

export const trusted = (source: string): Markup => new Markup(source);

/** Values belong between tags or in quoted attributes. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(strings.map((part, index) => part.replace(/\n\s*/g, '\n') + render(values[index])).join(''));
}

function render(value: Content): string {
  if (value instanceof Markup) return value.source;
  if (Array.isArray(value)) return value.map(render).join('');
  if (value === false || value === null || value === undefined) return '';
  return printable(String(value)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
