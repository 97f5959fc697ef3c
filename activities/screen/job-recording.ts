// Films each machine of one job, from its first step to its end, and has the job's events vouch for the footage.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sha256OfRange } from '../../blackbox/output.js';
import { frameLogPath } from '../../blackbox/video/frame-log.js';
import { FrameLogWriter } from '../../blackbox/video/frame-log-writer.js';
import { messageOf } from '../../domain/errors.js';
import type { EventOf, JobEvent } from '../../domain/job/event.js';
import type { MachineSpec } from '../../domain/machine/machine.js';
import { hasScreen } from '../../domain/providers/index.js';
import { traitOf } from '../../domain/steps/traits.js';
import { Fence } from '../../host/stores/fence.js';
import type { MachinePool } from '../../machines/pool.js';
import { Feed } from '../../machines/screen/feed.js';
import type { JobRuntime } from '../job-runtime.js';
import { Camera } from './camera.js';
import { markRecording } from './recordings.js';

const VOUCH_EVERY_MS = 30_000;
// Most direct calls are over sooner, and have the frame that their step took.
const DIRECT_CALL_MS = 2000;

export class JobRecording {
  private readonly takes = new Map<string, Take>();
  private readonly changes = new Map<string, Feed>();
  private starting?: NodeJS.Timeout;
  private finishing?: Promise<void>;
  private hasComplained = false;

  /** `onRolling` is called before the first picture. */
  constructor(
    private readonly job: JobRuntime,
    private readonly pool: MachinePool,
    private readonly onRolling: () => void,
  ) {
    const { recorder } = job;
    recorder.listeners.add((event) => this.guarded(() => this.follow(event)));
    job.lastWords.push(() => (this.finishing ??= this.finish()));
    const { current, last } = recorder.summary;
    const running = current && recorder.find(`${current.op}/started`, 'step.started');
    this.guarded(() => (running ? this.follow(running) : last && this.roll()));
  }

  private follow(event: JobEvent): void {
    if (this.finishing) return;
    if (event.type === 'step.started') {
      this.noteChange(event);
      if (this.job.spec.role !== 'direct') this.roll();
      else this.starting ??= setTimeout(() => this.guarded(() => this.roll()), DIRECT_CALL_MS).unref();
    } else if (event.type === 'step.ended') {
      this.changes.get(event.op)?.changes.delete(this.idOf(event.op));
      this.changes.delete(event.op);
      for (const { camera } of this.takes.values()) camera.mark(event.outcome.status !== 'ok');
      for (const { key } of Object.values(this.job.spec.site.machines)) markRecording(key);
    }
  }

  private noteChange({ op, action, machine }: EventOf<'step.started'>): void {
    if (machine === undefined || !traitOf(action, 'blinds')) return;
    const feed = Feed.of({ folder: this.job.home.machineFolder(this.job.machineSpec(machine).key) });
    feed.changes.add(this.idOf(op));
    this.changes.set(op, feed);
  }

  private roll(): void {
    const { plan, site } = this.job.spec;
    if (plan.record === false) return;
    for (const machine of Object.values(site.machines).filter(
      (each) => hasScreen(each) && !this.takes.has(each.name),
    )) {
      if (this.takes.size === 0) this.onRolling();
      this.takes.set(machine.name, new Take(this.job, machine, this.pool, (error) => this.complain(error)));
    }
  }

  private async finish(): Promise<void> {
    clearTimeout(this.starting);
    // An earlier worker may have filmed a direct call that this one has only seen the end of.
    if (existsSync(join(this.job.recorder.folder, 'video'))) this.guarded(() => this.roll());
    for (const [op, feed] of this.changes) feed.changes.delete(this.idOf(op));
    await Promise.all([...this.takes.values()].map((take) => take.finish().catch((error) => this.complain(error))));
  }

  private idOf(op: string): string {
    return `${this.job.spec.id}/${op}`;
  }

  private guarded(work: () => unknown): void {
    try {
      work();
    } catch (error) {
      this.complain(error);
    }
  }

  private complain(error: unknown): void {
    if (this.hasComplained) return;
    try {
      this.job.note(`The recording may have a gap here: ${messageOf(error)}`);
      this.hasComplained = true;
    } catch {
      // The disk is full, and the job's own next event will say so.
    }
  }
}

/** One machine's camera and frame log. */
class Take {
  readonly camera: Camera;
  private readonly path: string;
  private readonly frameLog: FrameLogWriter;
  private vouched = { end: 0, at: Date.now() };

  constructor(
    private readonly job: JobRuntime,
    private readonly machine: MachineSpec,
    pool: MachinePool,
    onFault: (error: unknown) => void,
  ) {
    const { recorder, home, spec } = job;
    const folder = home.machineFolder(machine.key);
    this.path = frameLogPath(machine.name);
    this.frameLog = new FrameLogWriter(join(recorder.folder, this.path));
    for (let event; (event = recorder.find(this.nextId, 'footage'));) this.vouched.end = event.end;
    const { environment } = spec.site;
    let looks = 0;
    this.camera = new Camera(this.frameLog, {
      folder,
      machine: () => (looks++ === 0 ? pool.get(machine, environment) : pool.asLastUsed(machine, environment)),
      isOurs: () => new Fence(folder).read().holder === spec.root,
      onStored: async () => (Date.now() - this.vouched.at >= VOUCH_EVERY_MS ? this.vouch() : undefined),
      onFault,
    });
  }

  async finish(): Promise<void> {
    await this.camera.stop();
    // Footage that no event vouches for would be taken for tampering.
    await this.vouch().finally(() => this.frameLog.close(this.vouched.end));
  }

  private get nextId(): string {
    return `${this.path}/${this.vouched.end}`;
  }

  /** Covers what an earlier worker wrote and did not live to vouch for, too. */
  private async vouch(): Promise<void> {
    const { path, frameLog } = this;
    const { recorder } = this.job;
    const [start, end] = [this.vouched.end, frameLog.size];
    if (end <= start) return;
    const [sha256] = await Promise.all([sha256OfRange(recorder.folder, path, start, end), frameLog.sync()]);
    recorder.append(this.nextId, { type: 'footage', machine: this.machine.name, path, start, end, sha256 });
    this.vouched = { end, at: Date.now() };
  }
}
