// Shows any moment of a frame log again. It needs no encoder, so a report has its pictures on a host without ffmpeg.
import { join } from 'node:path';
import { readRange } from '../output.js';
import { paint, type Pixels } from './patch.js';
import { readStills, frameLogPath, type Still } from './frame-log.js';

export class FramePlayer {
  readonly stills: Still[];
  private canvas?: Pixels;
  private index = -1;

  constructor(
    readonly folder: string,
    readonly machine: string,
  ) {
    this.stills = readStills(join(folder, frameLogPath(machine)));
  }

  /** `undefined` for a dark screen. The next call paints over the pixels, and is quickest for a later still. */
  async show(index: number): Promise<Pixels | undefined> {
    if (!this.stills[index]?.width) return undefined;
    let first = index;
    while (first > 0 && !this.stills[first]?.key) first--;
    if (this.index >= first && this.index <= index) first = this.index + 1;
    this.index = -1;
    for (const { width, height, region, bytes, end } of this.stills.slice(first, index + 1)) {
      if (this.canvas?.width !== width || this.canvas.height !== height)
        this.canvas = { width, height, rgb: Buffer.alloc(width * height * 3) };
      if (bytes > 0)
        await paint(this.canvas, region, readRange(this.folder, frameLogPath(this.machine), end - bytes, end));
    }
    this.index = index;
    return this.canvas;
  }
}
