// Films one screen onto a frame log. It takes the pictures that others capture, and looks itself only as often as it can
// afford. Nothing waits for it, and nothing that goes wrong in it is thrown.
import { isSlight } from '../../blackbox/video/frame-log.js';
import type { FrameLogWriter } from '../../blackbox/video/frame-log-writer.js';
import { FRESH_MS } from '../../blackbox/video/steps.js';
import type { PowerState } from '../../domain/machine/machine.js';
import { Serial, within } from '../../host/primitives/waiting.js';
import type { Machine } from '../../machines/machine.js';
import { Feed, type Sight } from '../../machines/screen/feed.js';
import { Stillness } from '../../machines/screen/motion.js';
import { Allowance } from './allowance.js';

export interface Subject {
  /** The machine's folder. */
  folder: string;
  machine(): Machine;
  /** Whether what the screen shows now belongs on this frame log. */
  isOurs(): boolean;
  /** Called in turn with the writes, after each. */
  onStored?(): Promise<void>;
  onFault(error: unknown): void;
}

const LOOK_EVERY_MS = { busy: 400, idle: 2000 };
const STORE_EVERY_MS = 200;
const LAST_LOOK_MS = 300;
const LONGEST_QUEUE = 4;
const SHOWING: readonly (PowerState | 'unknown')[] = ['running', 'paused', 'crashed'];

export class Camera {
  /** Looking takes 4% of the time at most, except that it never waits more than 5 s for a look to be paid off. */
  private readonly time = new Allowance({ perMs: 0.04, most: 200 });
  /** A screen that never rests fills at most 180 MB an hour. */
  private readonly space = new Allowance({ perMs: 50, most: 8_000_000 });
  private readonly writes = new Serial();
  private readonly stillness = new Stillness();
  private readonly feed: Feed;
  private readonly unwatch: () => void;
  private pending?: Sight & { matters: boolean };
  private looking?: Promise<void>;
  private timers: { look?: NodeJS.Timeout; store?: NodeJS.Timeout } = {};
  private last = { sight: 0, store: 0, mark: 0 };
  private pause = LOOK_EVERY_MS.busy;
  private queued = 0;
  /** The frame log ends with a picture, so one that has not moved adds nothing. */
  private isLit = false;
  private isKnownToRun = false;
  private isStopped = false;

  constructor(
    private readonly frameLog: FrameLogWriter,
    private readonly subject: Subject,
  ) {
    this.feed = Feed.of(subject);
    this.unwatch = this.feed.watch((sight) => this.see(sight));
    this.look();
  }

  /** A step has ended, so the screen as it is now is wanted. `urgent` spends what has not been saved up. */
  mark(urgent = false): void {
    this.last.mark = Date.now() - FRESH_MS;
    this.pause = LOOK_EVERY_MS.busy;
    if (this.last.sight >= this.last.mark) return this.storeResult();
    this.store();
    if (urgent || this.time.waitMs() === 0) this.look();
    else this.lookLater();
  }

  /** Returns when all that it saw is written. */
  async stop(): Promise<void> {
    await within(LAST_LOOK_MS, this.lastLook());
    this.isStopped = true;
    this.unwatch();
    clearTimeout(this.timers.look);
    this.store();
    await this.writes.run(() => Promise.resolve());
  }

  private async lastLook(): Promise<void> {
    await this.looking;
    if (!this.isStopped && this.last.sight < this.last.mark) this.look();
    await this.looking;
  }

  private look(): void {
    clearTimeout(this.timers.look);
    const began = Date.now();
    this.looking ??= this.capture()
      .catch(() => (this.isKnownToRun = false))
      .then(() => {
        this.looking = undefined;
        this.time.spend(Date.now() - began);
        this.pause = Math.min(LOOK_EVERY_MS.idle, this.pause * 1.3);
        // A step ended while it was looking, and may have changed the screen since.
        if (began < this.last.mark && !this.isStopped && this.time.waitMs() === 0) this.look();
        else this.lookLater();
      });
  }

  private lookLater(): void {
    clearTimeout(this.timers.look);
    if (this.isStopped) return;
    const due = (): void => (Date.now() - this.last.sight < this.pause ? this.lookLater() : this.look());
    this.timers.look = setTimeout(due, Math.max(this.pause, this.time.waitMs(), this.space.waitMs())).unref();
  }

  private async capture(): Promise<void> {
    if (this.feed.isChanging) this.isKnownToRun = false;
    if (this.feed.isChanging || !this.subject.isOurs()) return;
    const machine = this.subject.machine();
    const at = Date.now();
    const capture = (): Promise<boolean> => this.feed.capture(machine).then(() => true);
    // Asking for the state costs VirtualBox more than a picture does, so it is done only when in doubt.
    if (this.isKnownToRun && (await capture().catch(() => false))) return;
    this.isKnownToRun = false;
    const state = await machine.state();
    if (SHOWING.includes(state)) await capture();
    else if (state !== 'changing') this.see({ at }, false);
  }

  private see(sight: Sight, isRunning = true): void {
    try {
      if (this.isStopped || !this.subject.isOurs()) return;
    } catch {
      return;
    }
    const isResult = this.last.sight < this.last.mark;
    this.isKnownToRun = isRunning;
    this.last.sight = sight.at;
    const hasMoved = !sight.picture || this.stillness.see(sight.picture, performance.now()) === 0;
    // A picture that waits to be stored keeps the time at which it first showed.
    const { at = sight.at, matters = false } = hasMoved || !this.pending?.matters ? {} : this.pending;
    this.pending = { ...sight, at, matters: matters || hasMoved || !this.isLit };
    if (isResult) return this.storeResult();
    if (!this.pending.matters) return;
    const wait = Math.max(this.last.store + STORE_EVERY_MS - Date.now(), this.space.waitMs());
    this.timers.store ??= setTimeout(() => this.store(), wait).unref();
  }

  private storeResult(): void {
    const at = this.last.sight;
    this.store();
    if (!this.pending)
      this.writes.run(() => this.frameLog.confirm(at)).catch((error: unknown) => this.subject.onFault(error));
  }

  private store(): void {
    clearTimeout(this.timers.store);
    this.timers.store = undefined;
    const { pending } = this;
    if (!pending || (this.queued >= LONGEST_QUEUE && !this.isStopped)) return;
    this.pending = undefined;
    this.isLit = pending.picture !== undefined;
    this.last.store = Date.now();
    this.queued++;
    void this.writes
      .run(async () => {
        const still = await this.frameLog.add(pending.at, pending.picture);
        if (!still) return;
        this.space.spend(still.bytes);
        if (!isSlight(still)) this.pause = LOOK_EVERY_MS.busy;
        await this.subject.onStored?.();
      })
      .catch((error: unknown) => {
        this.isLit = false;
        this.subject.onFault(error);
      })
      .finally(() => this.queued--);
  }
}
