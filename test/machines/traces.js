// What machines leave on the host.
import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';

export function disksIn(folder) {
  return readdirSync(folder, { recursive: true }).filter((name) => /\.(qcow2|vdi|vmdk)$/.test(name));
}

export function socketsIn(folder) {
  return readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.sock'));
}

/** The space that the disks take, with a file that has several names counted once. */
export function diskBytesIn(folder) {
  const files = disksIn(folder).map((name) => statSync(join(folder, name)));
  return [...new Map(files.map(({ ino, blocks }) => [ino, blocks * 512])).values()].reduce(
    (sum, bytes) => sum + bytes,
    0,
  );
}

/** The names of the processes that work in a folder below this one. */
export function processesIn(folder) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(`${folder}/`)
        ? [readFileSync(`/proc/${pid}/comm`, 'utf8').trim()]
        : [];
    } catch {
      return [];
    }
  });
}
