// PowerShell writes its error stream as XML when it was started with -EncodedCommand and the stream is redirected.
import { hasReason } from './errors.js';
import { parseXml, type Element } from './xml.js';

const HEADER = /#< CLIXML\r?\n?/g;
// One that was cut short runs to the end, so that the text is searched only once.
const DOCUMENT = /<Objs [^]*?(<\/Objs>|$)/g;

/** The text that a person would have seen. Progress records are dropped; what is not CLIXML is kept as it is. */
export function decodeClixml(stderr: string): string {
  const text = stderr.replace(HEADER, '');
  if (text === stderr) return stderr;
  return text.replace(DOCUMENT, (xml, closing: string) => (closing ? decodeDocument(xml) : xml));
}

function decodeDocument(xml: string): string {
  try {
    return [...parseXml(xml).children].map(decodeRecord).join('');
  } catch (error) {
    if (hasReason(error, 'protocol')) return xml;
    throw error;
  }
}

function decodeRecord(record: Element): string {
  if (record.localName !== 'S') return '';
  // In one pass, since _x005F_ is an escaped underscore. Each escape is one UTF-16 unit.
  const text = (record.textContent ?? '').replace(/_x([\da-f]{4})_/gi, (_, unit: string) =>
    String.fromCharCode(parseInt(unit, 16)),
  );
  const stream = record.getAttribute('S')?.toUpperCase() ?? 'ERROR';
  return stream === 'ERROR' ? text : `${stream}: ${text}\n`;
}
