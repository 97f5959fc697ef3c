import { elementsIn, parseXml as parseAnyXml, type Element } from '../../xml.js';
import { malformed } from './errors.js';

export type { Element };

// Several times what fits in an envelope. It bounds the nesting too.
const MOST_TAGS = 20_000;

/** Refuses a document type, and with it every entity but XML's own five. */
export function parseXml(text: string): Element {
  if (/<!(DOCTYPE|ENTITY)/i.test(text)) throw malformed('it declares a document type');
  if (text.split('<', MOST_TAGS + 1).length > MOST_TAGS) throw malformed(`it has more than ${MOST_TAGS} tags`);
  try {
    return parseAnyXml(text);
  } catch {
    // The parser's own message quotes the document, which may hold a command's output.
    throw malformed('it is not well-formed XML');
  }
}

/** Descendants by namespace and local name. Prefixes differ between versions of Windows. */
export function findAll(parent: Element, namespace: string, name: string): Element[] {
  return elementsIn(parent, name, namespace);
}

export function textOf(parent: Element, namespace: string, name: string): string | undefined {
  return findAll(parent, namespace, name)[0]?.textContent?.trim();
}

export function escapeXml(text: string): string {
  return text.replace(/[<>&"'\r\n\t]/g, (character) => `&#${character.charCodeAt(0)};`);
}
