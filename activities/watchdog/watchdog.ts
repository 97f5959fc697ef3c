// The watchdog of one job. It names a cause, nudges the pilot if there is one, and then has the job blocked.
// Its alarms are in the black box, so a new worker takes them over. Its clocks are not, and start again.
import { messageOf } from '../../domain/errors.js';
import type { StepRequest } from '../../domain/job/job.js';
import type { StepOutcome } from '../../domain/job/outcome.js';
import type { Action } from '../../domain/steps/index.js';
import { hostDiskFull, OF_A_STEP, subjectOf, type Finding, type Stage } from '../../domain/watchdog/alarms.js';
import { findings } from '../../domain/watchdog/findings.js';
import type { OpenAlarm } from '../../domain/watchdog/log.js';
import { loopIn } from '../../domain/watchdog/loops.js';
import { thresholdsOf, type Thresholds, type WatchdogSettings } from '../../domain/watchdog/settings.js';
import { isOutOfSpace } from '../../host/primitives/free-space.js';
import { log } from '../../host/primitives/log.js';
import { Serial, within } from '../../host/primitives/waiting.js';
import type { JobRuntime } from '../job-runtime.js';
import { AlarmBook, type Messenger } from './alarm-book.js';
import { Rounds, type Round } from './rounds.js';

// The most that the clock advances between two rounds beyond their pause, so that a host which slept raises no alarm.
const LATEST_MS = 10_000;
const POST_MORTEM_MS = 15_000;
const FRAME_MS = 5000;
const LOOPS = ['loop', 'oscillation'];

export class Watchdog {
  private readonly settings: WatchdogSettings;
  private readonly thresholds: Thresholds;
  private readonly book: AlarmBook;
  private readonly rounds: Rounds;
  private readonly decisions = new Serial();
  private readonly onDisk = (): void => void this.review();
  private clock = { ms: 0, at: Date.now() };
  private timer?: NodeJS.Timeout;
  private isStopped = false;

  constructor(
    private readonly job: JobRuntime,
    messenger: Messenger,
  ) {
    this.settings = job.spec.plan.watchdog ?? {};
    this.thresholds = thresholdsOf(this.settings);
    this.book = new AlarmBook(job, messenger);
    this.rounds = new Rounds(job, this.thresholds);
    if (job.recorder.summary.ending) return;
    if (this.book.open.some(({ cause }) => cause === 'host_disk_full')) job.disk.markFull();
    job.disk.listeners.add(this.onDisk);
    job.closers.push(() => Promise.resolve(this.stop()));
    this.schedule();
  }

  /**
   * What needs no look at a machine. It runs before each activity answers, so the workflow has an alarm before it has
   * the result that caused it, and a pilot gets no further action in.
   */
  review(): Promise<void> {
    return this.decide(async () => {
      await this.reviewDisk();
      await this.reviewLoop();
      const { steps } = this.summary.watch;
      const isOver = ({ cause, op = '', stage }: OpenAlarm): boolean =>
        !(op in steps) && (OF_A_STEP.includes(cause) || cause === 'disk_full' || stage === 'noted');
      for (const alarm of this.book.open.filter(isOver)) await this.book.clear(alarm, 'ended');
      await this.book.tell();
    });
  }

  /** Before a step's end is recorded: names what failed it, or what it left behind. */
  async debrief({ op, step }: StepRequest, { status }: StepOutcome): Promise<void> {
    const { machine, action, by } = step;
    if (!this.isOn || machine === undefined || this.book.open.some((alarm) => alarm.op === op)) return;
    const finding = await (
      status === 'ok'
        ? this.leftBehind(op, machine, action)
        : this.postMortem(op, machine, status, by === undefined && this.job.spec.role !== 'direct')
    ).catch(() => undefined);
    if (!finding || this.isIgnored(finding)) return;
    const stage = this.summary.pilot.step?.flying ? 'nudged' : 'noted';
    await this.decide(() => this.raise(finding, stage));
  }

  private get summary(): JobRuntime['recorder']['summary'] {
    return this.job.recorder.summary;
  }

  private get isOn(): boolean {
    return this.settings.enabled !== false;
  }

  private async leftBehind(op: string, machine: string, action: Action): Promise<Finding | undefined> {
    return action.kind === 'run' && this.summary.pilot.step?.flying
      ? this.rounds.leftHidden(op, machine, action)
      : undefined;
  }

  private async postMortem(
    op: string,
    machine: string,
    status: StepOutcome['status'],
    isPlanned: boolean,
  ): Promise<Finding | undefined> {
    if (status !== 'failed' && status !== 'unknown') return undefined;
    const end = this.job.recorder.find(`${op}/command/ended`, 'command.ended')?.end.state;
    // Pilots and direct calls try things all the time, and an exit code is their answer.
    if (end === 'exited' && !isPlanned) return undefined;
    const wasRunning = this.summary.watch.running.includes(machine);
    return within(POST_MORTEM_MS, this.rounds.machine(machine).postMortem(op, wasRunning, POST_MORTEM_MS));
  }

  private schedule(): void {
    if (this.isStopped) return;
    const tick = (): void => void this.tick().then(() => this.schedule());
    this.timer = setTimeout(tick, this.thresholds.tickMs).unref();
  }

  private async tick(): Promise<void> {
    const elapsed = Math.min(Math.max(1, Date.now() - this.clock.at), this.thresholds.tickMs + LATEST_MS);
    this.clock = { ms: this.clock.ms + elapsed, at: Date.now() };
    await this.review();
    if (!this.isOn || this.isAttended) return this.rounds.forget();
    const round = await this.rounds.make(this.clock.ms);
    await this.decide(() => this.conclude(round));
  }

  /** The job waits for a person or for the host, and its machines are not its to judge. */
  private get isAttended(): boolean {
    const { phase, pilot } = this.summary;
    const isOurBlock = this.book.open.some(({ stage }) => stage === 'blocked');
    const isWaiting = phase === 'queued' || phase === 'paused' || (phase === 'blocked' && !isOurBlock);
    return isWaiting || pilot.taken_over_by !== undefined || this.job.disk.isFull;
  }

  private async conclude({ found, absent }: Round): Promise<void> {
    if (this.isAttended) return;
    for (const alarm of this.book.open.filter((open) => absent.includes(subjectOf(open))))
      await this.book.clear(alarm, 'passed');
    for (const finding of found) {
      const isStale = OF_A_STEP.includes(finding.cause) && !((finding.op ?? '') in this.summary.watch.steps);
      const known = this.book.open.find((open) => subjectOf(open) === subjectOf(finding));
      const stage = isStale || this.isIgnored(finding) ? undefined : this.stageFor(finding, known);
      if (stage && stage !== known?.stage) await this.raise(finding, stage, known);
    }
  }

  private stageFor({ cause }: Finding, known: OpenAlarm | undefined): Stage | undefined {
    const { phase, pilot, watch } = this.summary;
    if (known?.stage === 'blocked') return undefined;
    // Nobody comes back for a direct call, and clean-up is bounded by its timeouts.
    if (this.job.spec.role === 'direct' || phase === 'cleaning_up') return 'noted';
    if (!pilot.step?.flying) return 'blocked';
    // A pilot may leave a command idle on purpose, such as a server, while it gets on with something else.
    const idleMs = Date.now() - (watch.moves.at(-1)?.at ?? 0);
    const { stallMs, graceMs } = this.thresholds;
    if (!known) return cause === 'no_progress' && idleMs < stallMs ? undefined : 'nudged';
    const isOverdue = Date.now() - Date.parse(known.since) >= graceMs;
    return isOverdue && (!OF_A_STEP.includes(cause) || idleMs >= graceMs) ? 'blocked' : undefined;
  }

  private isIgnored(finding: Finding): boolean {
    const isSnoozed = ({ subject, at }: { subject: string; at: string }): boolean =>
      subject === subjectOf(finding) && Date.now() - Date.parse(at) < this.thresholds.stallMs;
    if (this.settings.ignore?.includes(finding.cause)) return true;
    return !LOOPS.includes(finding.cause) && this.summary.watch.dismissed.some(isSnoozed);
  }

  private async reviewDisk(): Promise<void> {
    const known = this.book.open.find(({ cause }) => cause === 'host_disk_full');
    if (known && !this.job.disk.isFull) await this.book.clear(known, 'passed');
    if (!known && this.job.disk.isFull) await this.book.raise(hostDiskFull(this.job.home.root), 'blocked');
  }

  private async reviewLoop(): Promise<void> {
    const { pilot, watch } = this.summary;
    const { repeats, stallMs } = this.thresholds;
    const known = this.book.open.find(({ cause }) => LOOPS.includes(cause));
    const loop = this.isOn && pilot.step?.flying ? loopIn(watch.moves) : undefined;
    const isPatient = loop?.isPolling && loop.ms < stallMs;
    if (!loop || isPatient || loop.repeats < repeats / 2) {
      const isHeld = known?.stage === 'blocked' && pilot.step?.flying;
      return known && !isHeld ? this.book.clear(known, pilot.step?.flying ? 'passed' : 'ended') : undefined;
    }
    const finding = findings.loop({ machine: watch.steps[pilot.step?.op ?? '']?.machine, op: pilot.step?.op }, loop);
    // A pilot that polls is first nudged late, and still gets its time to react.
    const hasHadTime = !loop.isPolling || Date.now() - Date.parse(known?.since ?? '') >= this.thresholds.graceMs;
    const stage = known && loop.repeats >= repeats && hasHadTime ? 'blocked' : (known?.stage ?? 'nudged');
    if (stage !== known?.stage && !this.isIgnored(finding)) await this.raise(finding, stage, known);
  }

  private async raise(finding: Finding, stage: Stage, known?: OpenAlarm): Promise<void> {
    const watch = finding.machine === undefined ? undefined : this.rounds.machine(finding.machine);
    const shot = watch && (await within(FRAME_MS, watch.shoot()).catch(() => undefined));
    if (!this.isStopped) await this.book.raise(finding, stage, { known, shot });
  }

  /** One at a time. The watchdog's own fault never fails a job, and what it could not do it tries at the next tick. */
  private decide(work: () => Promise<void>): Promise<void> {
    return this.decisions
      .run(() => (this.isStopped || this.summary.ending ? Promise.resolve() : work()))
      .catch((error: unknown) => {
        if (isOutOfSpace(error)) this.job.disk.markFull();
        else
          log('warn', 'A watchdog failed.', {
            job: this.job.spec.id,
            error: this.job.secrets.masker.text(messageOf(error)),
          });
      });
  }

  private stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
    this.job.disk.listeners.delete(this.onDisk);
  }
}
