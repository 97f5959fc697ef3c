// The machine's own disk: a qcow2 layer over a base image that is never written.
import { existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { CheckrideError } from '../../../domain/errors.js';
import { ifPresent, readJson, replaceFile } from '../../../host/files.js';
import type { DriverContext } from '../../driver.js';
import { qemuImg, SNAPSHOT_TIMEOUT_MS } from './programs.js';

export const OVERLAY = 'overlay.qcow2';
/** The overlay alone, which opens whatever has become of its base. */
const WITHOUT_BASE = `json:${JSON.stringify({ driver: 'qcow2', backing: null, file: { filename: OVERLAY } })}`;

export interface ImageInfo {
  format: string;
  snapshots?: { name: string; 'vm-state-size': number }[];
}

interface Base {
  path: string;
  bytes: number;
  modified: number;
}

/** For use while the machine is off. */
export class Overlay {
  private readonly path: string;
  private readonly baseRecord: string;

  constructor(
    private readonly disk: string,
    private readonly context: DriverContext,
  ) {
    this.path = join(context.folder, OVERLAY);
    this.baseRecord = join(context.folder, 'base.json');
  }

  /** Makes sure that there is an overlay, and that its base is still the one it was made on. */
  async prepare(): Promise<void> {
    const base = this.inspectBase();
    const known = existsSync(this.path) ? readJson<Base>(this.baseRecord) : undefined;
    if (known?.bytes === base.bytes && known.modified === base.modified) {
      if (known.path === base.path) return;
      await qemuImg(this.context, ['rebase', '-u', ...(await this.backingArguments()), OVERLAY]);
      return replaceFile(this.baseRecord, JSON.stringify(base));
    }
    if (await this.holdsAnything()) {
      throw new CheckrideError(
        'machine',
        `The base disk of "${this.context.name}", ${this.disk}, has changed since the machine was first started, ` +
          'and what the machine wrote fits only the old one. Put the old disk back with its modification time, ' +
          `or delete ${this.path} to start afresh, without the machine's changes and snapshots.`,
      );
    }
    const backing = await this.backingArguments();
    const draft = `${OVERLAY}.${randomUUID()}.tmp`;
    rmSync(this.path, { force: true });
    replaceFile(this.baseRecord, JSON.stringify(base));
    await qemuImg(this.context, ['create', '-f', 'qcow2', ...backing, draft]);
    renameSync(join(this.context.folder, draft), this.path);
  }

  async snapshots(): Promise<NonNullable<ImageInfo['snapshots']>> {
    return existsSync(this.path) ? ((await this.info(WITHOUT_BASE)).snapshots ?? []) : [];
  }

  async snapshot(action: 'create' | 'apply' | 'delete', tag: string): Promise<void> {
    await qemuImg(this.context, ['snapshot', `-${action[0]}`, tag, WITHOUT_BASE], SNAPSHOT_TIMEOUT_MS);
  }

  private inspectBase(): Base {
    const stats = ifPresent(() => statSync(this.disk));
    if (stats && !stats.isDirectory())
      return { path: this.disk, bytes: stats.size, modified: Math.floor(stats.mtimeMs) };
    throw new CheckrideError(
      'machine',
      `The base disk of "${this.context.name}", ${this.disk}, ${stats ? 'is a folder' : 'does not exist'}. ` +
        'Put the image there, or correct qemu.disk in checkride.yaml.',
    );
  }

  private async holdsAnything(): Promise<boolean> {
    if (!existsSync(this.path)) return false;
    if ((await this.snapshots()).length > 0) return true;
    const map = await qemuImg(this.context, ['map', '--output=json', WITHOUT_BASE]);
    return (JSON.parse(map) as { data: boolean; present?: boolean }[]).some(({ data, present }) => data || present);
  }

  private async backingArguments(): Promise<string[]> {
    return ['-b', this.disk, '-F', (await this.info(this.disk)).format];
  }

  private async info(image: string): Promise<ImageInfo> {
    return JSON.parse(await qemuImg(this.context, ['info', '--force-share', '--output=json', image])) as ImageInfo;
  }
}
