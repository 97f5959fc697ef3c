import { DOMParser, onErrorStopParsing, type Element } from '@xmldom/xmldom';

export type { Element };

/** The root element. It throws if the text is not well-formed, with a message that may quote it. */
export function parseXml(text: string): Element {
  const parser = new DOMParser({ locator: false, onError: onErrorStopParsing });
  const root = parser.parseFromString(text.trimStart(), 'text/xml').documentElement;
  if (!root) throw new Error('it holds no XML');
  return root;
}

/** Descendants by their local name, in the order of the document. */
export function elementsIn(parent: Element | undefined, name: string, namespace = '*'): Element[] {
  return [...(parent?.getElementsByTagNameNS(namespace, name) ?? [])];
}
