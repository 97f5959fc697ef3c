import { Writable } from 'node:stream';
import { machineFault } from '../../domain/errors.js';
import type { GuestAnswer, GuestQuery } from '../../domain/machine/guest.js';
import { decode, encodingOf } from '../../domain/text/encoding.js';
import { plural } from '../../domain/text/format.js';
import type { Masker } from '../../domain/text/masker.js';
import type { Machine } from '../machine.js';

/** One page of a file. Windows writes many of its logs as UTF-16, which only the file's first bytes tell. */
export async function readGuestFile(
  machine: Machine,
  query: Extract<GuestQuery, { task: 'file_read' }>,
  { signal, masker }: Asking,
): Promise<GuestAnswer> {
  const { files } = machine.shell;
  const options = { signal, elevated: query.elevated };
  const found = await files.find(query.path, options);
  const [file] = found;
  if (!file || found.length > 1) {
    throw machineFault(
      `${query.path} matches ${plural(found.length, 'file')} on ${machine.name}. Name one file; guest_file_list shows them.`,
    );
  }
  const read = async (start: number, length: number): Promise<Buffer> => {
    const chunks: Buffer[] = [];
    const sink = new Writable({
      write: (chunk: Buffer, _, done) => {
        chunks.push(chunk);
        done();
      },
    });
    await files.read(file.path, { start, end: start + length }, sink, options);
    return Buffer.concat(chunks);
  };
  let offset = query.offset < 0 ? Math.max(0, file.bytes + query.offset) : query.offset;
  const first = offset === 0 ? await read(0, Math.max(4, query.bytes)) : await read(0, 2);
  const isUtf16 = query.encoding === 'text' && encodingOf(first) === 'utf-16le';
  if (isUtf16) offset -= offset % 2;
  let page = offset === 0 ? first : await read(offset, Math.max(4, query.bytes));
  if (query.encoding === 'base64') page = page.subarray(0, query.bytes);
  else if (offset + page.length < file.bytes) page = page.subarray(0, wholeCharacters(page, isUtf16));
  const content =
    query.encoding === 'base64'
      ? masker.chunk(page, 'complete').bytes.toString('base64')
      : masker.text(decode(page, encodingOf(first)));
  const end = offset + page.length;
  return { path: file.path, bytes: file.bytes, offset, content, ...(end < file.bytes && { next_offset: end }) };
}

/** How much of a page ends on a character's last byte, so that the next page begins on a first. */
function wholeCharacters(page: Buffer, isUtf16: boolean): number {
  if (isUtf16) {
    const even = page.length - (page.length % 2);
    return ((page[even - 1] ?? 0) & 0xfc) === 0xd8 ? even - 2 : even;
  }
  for (let back = 1; back <= 3; back++) {
    const byte = page.at(-back) ?? 0;
    if (byte >= 0xc0) return Math.clz32(~byte << 24) > back ? page.length - back : page.length;
    if (byte < 0x80) break;
  }
  return page.length;
}

export interface Asking {
  signal: AbortSignal;
  masker: Masker;
}
