// A 64-bit ELF core file, in which each loadable segment is a range of physical memory.
import { open } from 'node:fs/promises';

const HEADER_BYTES = 64;
const LOADABLE = 1;

/** `undefined` unless the file holds every byte of the range. */
export async function readCore(path: string, address: number, bytes: number): Promise<Buffer | undefined> {
  const file = await open(path);
  const read = async (position: number, length: number): Promise<Buffer> =>
    (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
  try {
    const header = await read(0, HEADER_BYTES);
    const [entryBytes, entries] = [header.readUInt16LE(54), header.readUInt16LE(56)];
    const table = await read(Number(header.readBigUInt64LE(32)), entryBytes * entries);
    const segments = Array.from({ length: entries }, (_, index) => table.subarray(index * entryBytes))
      .filter((entry) => entry.readUInt32LE(0) === LOADABLE)
      .map((entry) => [8, 24, 32].map((field) => Number(entry.readBigUInt64LE(field))) as [number, number, number]);
    const pieces: Buffer[] = [];
    for (let at = address; at < address + bytes;) {
      const segment = segments.find(([, start, size]) => start <= at && at < start + size);
      if (!segment) return undefined;
      const [offset, start, size] = segment;
      const length = Math.min(address + bytes, start + size) - at;
      pieces.push(await read(offset + at - start, length));
      at += length;
    }
    return Buffer.concat(pieces);
  } finally {
    await file.close();
  }
}
