// Reads the PPM files of one machine's `screendump`. Megabytes for each look would keep the garbage collector busy,
// so only a picture that differs from the last gets memory of its own.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { Picture } from '../../screen/picture.js';

let scratch = Buffer.alloc(0);

export class ScreenDumps {
  private last?: WeakRef<Picture>;

  read(path: string): Picture | undefined {
    const file = readIntoScratch(path);
    const [header, width, height] = /^P6\n(\d+) (\d+)\n255\n/.exec(file.toString('latin1', 0, 32)) ?? [];
    if (!header) return undefined;
    const [rgb, last] = [file.subarray(header.length), this.last?.deref()];
    if (last?.width === Number(width) && last.rgb.equals(rgb)) return last;
    const picture = { width: Number(width), height: Number(height), rgb: Buffer.from(rgb) };
    this.last = new WeakRef(picture);
    return picture;
  }
}

function readIntoScratch(path: string): Buffer {
  const file = openSync(path, 'r');
  try {
    const { size } = fstatSync(file);
    if (scratch.length < size) scratch = Buffer.allocUnsafe(size);
    return scratch.subarray(0, readSync(file, scratch, 0, size, 0));
  } finally {
    closeSync(file);
  }
}
