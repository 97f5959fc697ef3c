import { constants } from 'node:fs';
import { open, rm, truncate, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Size } from '../../domain/screen/frame.js';
import { makePrivateFolder, syncFolder } from '../../host/primitives/files.js';
import { patchOf, type Pixels } from './patch.js';
import { readStills, type StillHeader } from './frame-log.js';

// Bounds the work of showing one moment.
const STILLS_BETWEEN_KEYS = 250;
const NOTHING = { region: { x: 0, y: 0, width: 0, height: 0 }, changed: 0, image: Buffer.alloc(0) };

/** Appends to a frame log, after whatever an earlier worker left there. Its calls must take turns. */
export class FrameLogWriter {
  /** The end of the last whole record. */
  size: number;
  private handle?: FileHandle;
  /** `null` is a dark screen, and `undefined` one that this writer does not know. */
  private shown?: Pixels | null;
  private at: number;
  private sinceKey = 0;

  constructor(private readonly file: string) {
    const last = readStills(file).at(-1);
    this.size = last?.end ?? 0;
    this.at = last?.at ?? 0;
  }

  /** Stores what differs from the last picture, if anything does. No picture means a dark screen. */
  async add(at: number, picture: Pixels | undefined): Promise<StillHeader | undefined> {
    const { shown } = this;
    const isSameMode = shown && shown.width === picture?.width && shown.height === picture.height;
    if (picture ? isSameMode && shown.rgb.equals(picture.rgb) : shown === null) return undefined;
    const key = !isSameMode || this.sinceKey >= STILLS_BETWEEN_KEYS;
    const { image, ...patch } = picture ? await patchOf(key ? undefined : shown, picture) : NOTHING;
    const header = await this.append(at, picture, { key, ...patch }, image);
    this.shown = picture ?? null;
    this.sinceKey = key ? 0 : this.sinceKey + 1;
    return header;
  }

  /** Records that the screen was still the same at a time, which silence would leave open. */
  async confirm(at: number): Promise<void> {
    const { shown } = this;
    const { image, ...patch } = NOTHING;
    if (shown !== undefined && at > this.at) await this.append(at, shown ?? undefined, { key: false, ...patch }, image);
  }

  async sync(): Promise<void> {
    await (await this.open()).datasync();
    syncFolder(dirname(this.file));
  }

  /** Keeps the first `size` bytes. */
  async close(size = this.size): Promise<void> {
    await this.handle?.close();
    this.handle = this.shown = undefined;
    await (size === 0 ? rm(this.file, { force: true }) : truncate(this.file, size));
  }

  private async append(
    at: number,
    { width, height }: Size = { width: 0, height: 0 },
    patch: Pick<StillHeader, 'key' | 'region' | 'changed'>,
    image: Buffer,
  ): Promise<StillHeader> {
    // The host's clock can be set back, and a frame log is searched by time.
    const header = { at: Math.max(at, this.at), width, height, ...patch, bytes: image.length };
    const record = Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), image]);
    const handle = await this.open();
    try {
      for (let written = 0; written < record.length;)
        written += (await handle.write(record, written, record.length - written, this.size + written)).bytesWritten;
    } catch (error) {
      await handle.truncate(this.size);
      throw error;
    }
    this.size += record.length;
    this.at = header.at;
    return header;
  }

  private async open(): Promise<FileHandle> {
    if (this.handle) return this.handle;
    makePrivateFolder(dirname(this.file));
    this.handle = await open(this.file, constants.O_WRONLY | constants.O_CREAT, 0o600);
    await this.handle.truncate(this.size);
    return this.handle;
  }
}
