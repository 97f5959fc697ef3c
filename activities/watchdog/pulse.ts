// Follows the signs of life of one command, or of a machine that a step waits for.
import { isKind } from '../../domain/errors.js';
import type { Thresholds } from '../../domain/watchdog/settings.js';
import { parseVitals, workBetween, type Vitals } from '../../domain/watchdog/vitals.js';
import { abortAfter, within } from '../../host/primitives/waiting.js';
import { CommandSite } from '../commands/open-command.js';
import type { JobRuntime } from '../job-runtime.js';

// A guest that is hard at work answers slowly, so a probe is left to finish over several ticks.
const PROBE_MS = { waited: 3000, longest: 60_000 };

/** Times are the watchdog's own clock. */
export class Pulse {
  /** The newest reading, while the machine answers. */
  vitals?: Vitals;
  /** For how long readings have shown no work at all, and none of the command's own. */
  idleMs = 0;
  ownIdleMs = 0;
  /** For how long the machine has not answered. */
  silentMs = 0;
  /** The last look showed work. A pulse that is new shows neither that nor idleness. */
  isWorking = false;
  /** The machine turned the probe down. */
  isRefused = false;
  private readings: { at: number; vitals: Vitals }[] = [];
  private readonly programs = new Set<string>();
  private pending?: Promise<Vitals | false>;
  private silentSince?: number;

  constructor(
    private readonly job: JobRuntime,
    private readonly thresholds: Thresholds,
    private readonly machine: string | undefined,
    private readonly command = 'none',
  ) {}

  /** For a sign of life that came another way, such as output. */
  beat(): void {
    this.idleMs = this.ownIdleMs = this.silentMs = 0;
    this.isWorking = true;
    this.readings = [];
    this.silentSince = undefined;
  }

  async take(now: number, waitMs = PROBE_MS.waited): Promise<Vitals | undefined> {
    this.pending ??= this.ask();
    const answer = await within(waitMs, this.pending);
    if (answer !== undefined) this.pending = undefined;
    this.vitals = answer || undefined;
    this.silentSince = answer || this.isRefused ? undefined : (this.silentSince ?? now);
    this.silentMs = now - (this.silentSince ?? now);
    this.isWorking = false;
    if (answer) this.weigh(answer, now);
    return this.vitals;
  }

  private async ask(): Promise<Vitals | false> {
    try {
      const site = new CommandSite(this.job, this.machine);
      const rows = await site.commands.vitals(site.idOf(this.command), abortAfter(PROBE_MS.longest));
      this.isRefused = false;
      return parseVitals(rows);
    } catch (error) {
      this.isRefused = isKind(error, 'machine');
      return false;
    }
  }

  private weigh(vitals: Vitals, now: number): void {
    const [oldest, last] = [this.readings[0], this.readings.at(-1)];
    const known = this.programs.size;
    for (const { name } of vitals.processes) this.programs.add(name);
    if (!oldest || !last) return void (this.readings = [{ at: now, vitals }]);
    // Against the last reading a burst shows, and against the oldest a trickle.
    const works = [last, oldest].map((reading) => workBetween(reading.vitals, vitals));
    const isOwn = works.includes('own') || this.programs.size > known;
    this.isWorking = isOwn || works.includes('machine');
    this.ownIdleMs = isOwn ? 0 : this.ownIdleMs + now - last.at;
    this.idleMs = this.isWorking ? 0 : this.idleMs + now - last.at;
    const recent = this.isWorking ? [] : this.readings.filter(({ at }) => now - at < this.thresholds.confirmMs);
    this.readings = [...recent, { at: now, vitals }];
  }
}
