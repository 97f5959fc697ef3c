// The worker keeps a file of spare space. When the disk fills it gives that up and holds every step, which leaves the
// black box and Temporal room to say why.
import { randomBytes } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { replaceFile } from '../../host/primitives/files.js';
import { isFull, spaceOf } from '../../host/primitives/free-space.js';
import type { Home } from '../../host/stores/home.js';
import { pollUntil } from '../../host/primitives/waiting.js';

const RESERVE = { bytes: 8 * 1024 * 1024, share: 1 / 16 };
const LOOK_MS = 1000;
/** A file too large for the space that is left fills the disk at every try, so the tries are spaced out. */
const HOLD_MS = { first: 1000, longest: 5 * 60_000, forgotten: 10 * 60_000 };

export class HostDisk {
  /** Told when it fills, and when there is room again. */
  readonly listeners = new Set<() => void>();
  private hold = { ms: 0, until: 0, isOn: false };

  constructor(private readonly home: Home) {
    this.keepReserve();
    setInterval(() => this.look(), LOOK_MS).unref();
  }

  get isFull(): boolean {
    return this.hold.isOn;
  }

  markFull(): void {
    if (this.isFull) return;
    const isAgain = Date.now() - this.hold.until < HOLD_MS.forgotten;
    const ms = isAgain ? Math.min(HOLD_MS.longest, this.hold.ms * 2) : HOLD_MS.first;
    this.hold = { ms, until: Date.now() + ms, isOn: true };
    rmSync(this.home.path('reserve'), { force: true });
    for (const listener of this.listeners) listener();
  }

  /** Returns when there is room, or the signal has fired. */
  async awaitRoom(signal: AbortSignal): Promise<void> {
    await pollUntil(() => !this.isFull || signal.aborted, {});
  }

  private get folders(): string[] {
    return [this.home.root, this.home.path('jobs')];
  }

  private look(): void {
    if (!this.isFull) return this.folders.some(isFull) ? this.markFull() : undefined;
    if (Date.now() < this.hold.until || !this.keepReserve()) return;
    this.hold = { ...this.hold, until: Date.now(), isOn: false };
    for (const listener of this.listeners) listener();
  }

  /** Says whether there is room for the reserve and as much again. */
  private keepReserve(): boolean {
    const sizeFor = (total = Infinity): number => Math.floor(Math.min(RESERVE.bytes, total * RESERVE.share));
    const isTight = this.folders.map(spaceOf).some((space) => space && space.free < 2 * sizeFor(space.total));
    if (isTight || !existsSync(this.home.root)) return false;
    const file = this.home.path('reserve');
    try {
      // Random, because a file system that compresses would keep no room for zeros.
      if (!existsSync(file)) replaceFile(file, randomBytes(sizeFor(spaceOf(this.home.root)?.total)), { sync: false });
      return true;
    } catch {
      return false;
    }
  }
}
