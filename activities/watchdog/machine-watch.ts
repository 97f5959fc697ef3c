// Judges one machine from outside: its power, its screen and its serial port.
import { formatDuration } from '../../domain/text/duration.js';
import type { Cause, Finding } from '../../domain/watchdog/alarms.js';
import { findings, type Place } from '../../domain/watchdog/findings.js';
import type { Thresholds } from '../../domain/watchdog/settings.js';
import { fullDiskOf } from '../../domain/watchdog/vitals.js';
import { observerOf, type Observer } from '../../machines/observer.js';
import type { Shot } from '../../machines/screen/display-view.js';
import type { JobRuntime } from '../job-runtime.js';
import { ConsoleWatch, type Sighting } from './console-watch.js';
import { Pulse } from './pulse.js';

export interface Situation {
  /** The step in progress. */
  op?: string;
  /** The job has seen it running, and will need it so. */
  isNeeded: boolean;
  /** The step waits for something to happen on it. */
  isAwaited: boolean;
  /** A crash has been reported, and this look may show that it is over. */
  isAlarmed: boolean;
  /** Of the commands that are open on it. */
  pulses: Pulse[];
}

export interface Verdict {
  found?: Finding;
  /** The causes that this look has ruled out. */
  absent: Cause[];
}

const POWER: Cause[] = ['vm_died', 'vm_paused'];
export const CRASHES: Cause[] = ['kernel_panic', 'crash_screen', 'boot_failure'];
const DEAD_GUEST: Cause[] = [...CRASHES, 'unresponsive'];
// However short the plan's `stall`, a busy guest on a busy host can take this long to answer.
const LEAST_SILENCE_MS = 30_000;

export class MachineWatch {
  private readonly pulse: Pulse;
  private readonly console: ConsoleWatch;
  private awaited?: { op?: string; since: number };
  private suspicion?: { finding: Finding; since: number };
  /** A crash that the guest may have rebooted from before its step failed. */
  private lastCrash?: Finding;

  constructor(
    private readonly job: JobRuntime,
    readonly name: string,
    private readonly thresholds: Thresholds,
  ) {
    this.pulse = new Pulse(job, thresholds, name);
    this.console = new ConsoleWatch(job.secrets);
  }

  async examine(now: number, situation: Situation): Promise<Verdict> {
    const { found, absent } = await this.look(now, situation);
    const since = found && found.cause === this.suspicion?.finding.cause ? this.suspicion.since : now;
    this.suspicion = found && { finding: found, since };
    // These two have already lasted their time.
    const isRipe = found?.cause === 'no_progress' || found?.cause === 'unresponsive';
    return { found: isRipe || now - since >= this.thresholds.confirmMs ? found : undefined, absent };
  }

  /** While a step may be changing the machine, what was seen before says nothing. */
  forget(): void {
    this.suspicion = this.awaited = undefined;
  }

  /** Why a step has just failed, if the machine is the reason. */
  async postMortem(op: string, wasRunning: boolean, waitMs: number): Promise<Finding | undefined> {
    const { observer } = this;
    const place = { machine: this.name, op };
    const end = this.job.recorder.find(`${op}/command/ended`, 'command.ended')?.end.state;
    const state = await observer?.state();
    const isCut = end === 'rebooted' || end === 'powered_off';
    const crash = isCut && observer && (await this.console.pastCrash(observer, place));
    if (crash) return crash;
    if (isCut && this.lastCrash?.op === op) return this.lastCrash;
    if (state !== undefined && state !== 'running' && state !== 'changing' && state !== 'unknown')
      return wasRunning ? findings.notRunning(place, state) : undefined;
    if (this.suspicion?.finding.op === op) return this.suspicion.finding;
    if (end !== 'exited' && end !== 'unknown') return undefined;
    const vitals = await new Pulse(this.job, this.thresholds, this.name).take(0, waitMs);
    const mount = vitals && fullDiskOf(vitals);
    return mount === undefined ? undefined : findings.diskFull(place, mount);
  }

  async shoot(): Promise<Shot | undefined> {
    const { observer } = this;
    const picture = await observer?.look(0);
    return picture && observer?.shoot(picture);
  }

  private get observer(): Observer | undefined {
    return observerOf(this.job.machine(this.name));
  }

  private get hasShell(): boolean {
    return this.job.machineSpec(this.name).shell !== undefined;
  }

  private async look(now: number, situation: Situation): Promise<Verdict> {
    const place = { machine: this.name, op: situation.op };
    const { pulses } = situation;
    if (pulses.some(({ vitals, isWorking }) => vitals ?? isWorking)) return { absent: [...POWER, ...DEAD_GUEST] };
    const { observer } = this;
    const state = await observer?.state();
    if (state === 'changing' || state === 'unknown') return { absent: [] };
    if (state !== undefined && state !== 'running') {
      const found = situation.isNeeded ? findings.notRunning(place, state) : undefined;
      return { found, absent: [...POWER, ...DEAD_GUEST].filter((cause) => cause !== found?.cause) };
    }

    const seen = observer && (await this.console.look(observer, now));
    const absent: Cause[] = pulses.length === 0 ? [...POWER, 'unresponsive'] : [...POWER];
    // Reading a screen is costly, so it waits until there is a reason.
    const isWorthReading =
      pulses.length > 0 || situation.isAlarmed || (seen?.stillMs ?? 0) >= this.thresholds.confirmMs / 2;
    const crash = observer && (await this.console.crash(observer, place, isWorthReading));
    if (crash) this.lastCrash = crash;
    const life = crash && (await this.lifeBehind(now, pulses, seen));
    if (life === 'dead') return { found: crash, absent };
    if (life === 'unsure') return { absent };
    if (pulses.length === 0 && (crash || isWorthReading)) absent.push(...CRASHES);

    const quietMs = seen?.quietMs ?? Infinity;
    if (pulses.length > 0) {
      const silentMs = Math.min(...pulses.map((pulse) => pulse.silentMs));
      const isHung = Math.min(silentMs, quietMs) >= Math.max(LEAST_SILENCE_MS, this.thresholds.stallMs);
      if (!isHung) return { absent };
      const past = observer && (await this.console.pastCrash(observer, place));
      return { found: past ?? findings.unresponsive(place, formatDuration(silentMs)), absent };
    }
    if (!seen || !situation.isAwaited) return { absent };
    const wait = await this.judgeWait(now, place, seen);
    return wait === 'working' ? { absent: [...absent, 'no_progress'] } : { found: wait, absent };
  }

  /** A healthy guest can show the words of a crash, in a log or a test's output. */
  private async lifeBehind(now: number, pulses: Pulse[], seen?: Sighting): Promise<'alive' | 'dead' | 'unsure'> {
    if (!this.hasShell || this.pulse.isRefused) return seen?.hasMoved ? 'alive' : 'dead';
    if (pulses.length === 0 && (await this.answers(now))) return 'alive';
    const asked = pulses.length === 0 ? [this.pulse] : pulses;
    return asked.every(({ silentMs }) => silentMs >= LEAST_SILENCE_MS / 2) ? 'dead' : 'unsure';
  }

  private async judgeWait(now: number, place: Place, seen: Sighting): Promise<Finding | 'working' | undefined> {
    const { stallMs } = this.thresholds;
    if (!this.awaited || this.awaited.op !== place.op) this.awaited = { op: place.op, since: now };
    const quietMs = Math.min(seen.quietMs, now - this.awaited.since);
    // A still screen may hide an installer that is hard at work.
    const asks = this.hasShell && quietMs >= stallMs / 2;
    if (!asks) this.pulse.beat();
    const hasAnswered = asks && (await this.answers(now));
    if (seen.hasMoved || (hasAnswered && this.pulse.isWorking)) {
      this.awaited.since = now;
      return 'working';
    }
    const isSure = !asks || this.pulse.isRefused || this.pulse.idleMs > 0 || this.pulse.silentMs >= LEAST_SILENCE_MS;
    return quietMs >= stallMs && isSure ? findings.idleScreen(place, formatDuration(quietMs)) : undefined;
  }

  /** A login that was refused is not tried again: that could lock the account. */
  private async answers(now: number): Promise<boolean> {
    return !this.pulse.isRefused && (await this.pulse.take(now)) !== undefined;
  }
}
