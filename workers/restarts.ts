import { log } from '../host/primitives/log.js';
import type { EngineRecords } from '../host/stores/engine-records.js';

const STEADY_MS = 10_000;
const FREE_RESTARTS = 5;
const LONGEST_PAUSE_MS = 10_000;

/** Restarts at once, and more and more slowly only when a process keeps dying young. */
export class Restarts {
  private lastStart = 0;
  private nextStart?: number;
  private earlyDeaths = 0;

  constructor(
    private readonly name: 'temporal' | 'worker',
    private readonly records: EngineRecords,
  ) {}

  /** Called while the process is dead. True means that the caller starts it now. */
  isDue(): boolean {
    this.nextStart ??= Date.now() + this.pauseAfterDeath();
    if (Date.now() < this.nextStart) return false;
    this.lastStart = Date.now();
    this.nextStart = undefined;
    return true;
  }

  private pauseAfterDeath(): number {
    this.earlyDeaths = Date.now() - this.lastStart < STEADY_MS ? this.earlyDeaths + 1 : 0;
    if (this.earlyDeaths <= FREE_RESTARTS) return 0;
    const subject = this.name === 'temporal' ? 'The Temporal server' : 'The worker';
    const message = `${subject} keeps stopping as it starts. The cause is at the end of ${this.records.logFile(this.name)}`;
    log('error', message);
    this.records.write('failure', { at: Date.now(), message });
    return Math.min(LONGEST_PAUSE_MS, 250 * (this.earlyDeaths - FREE_RESTARTS));
  }
}
