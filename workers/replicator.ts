// Keeps the replica up with the home. No job waits for it, so an outage of the store only makes the backlog longer.
import { existsSync } from 'node:fs';
import { setImmediate as breathe } from 'node:timers/promises';
import { Ledger } from '../blackbox/replica/ledger.js';
import { push } from '../blackbox/replica/push.js';
import type { ObjectStore } from '../blackbox/replica/store.js';
import { causeOf, isMarked, openStore, readLogin, readTarget, type Target } from '../blackbox/replica/target.js';
import { listIfPresent } from '../host/primitives/files.js';
import type { Home } from '../host/stores/home.js';
import { log } from '../host/primitives/log.js';
import { backoff, sleep } from '../host/primitives/waiting.js';

const LOOK_MS = 1000;
const WHILE_RUNNING_MS = 30_000;
// For what came with no event: an import.
const SURVEY_MS = 3_600_000;

interface Link {
  target: Target;
  store: ObjectStore;
  ledger: Ledger;
  surveyedAt: number;
}

export class Replicator {
  private readonly waiting = new Map<string, { since: number; due: number }>();
  private link?: Link;
  private copyingSince?: number;

  constructor(private readonly home: Home) {}

  /** In seconds, for each job that has something to copy. */
  get delays(): number[] {
    const times = [...this.waiting.values()].map(({ since }) => since).concat(this.copyingSince ?? []);
    return times.map((since) => (Date.now() - since) / 1000);
  }

  notice(job: string, isUrgent: boolean): void {
    if (!this.link) return;
    const { since = Date.now(), due = Date.now() + WHILE_RUNNING_MS } = this.waiting.get(job) ?? {};
    this.waiting.set(job, { since, due: isUrgent ? 0 : due });
  }

  async run(): Promise<never> {
    for (let pause = backoff(LOOK_MS, WHILE_RUNNING_MS); ;) {
      const failure = await this.round().catch(causeOf);
      if (!failure) pause = backoff(LOOK_MS, WHILE_RUNNING_MS);
      this.report(failure);
      await sleep(pause());
    }
  }

  private async round(): Promise<undefined> {
    const link = await this.follow();
    if (!link) return;
    if (Date.now() - link.surveyedAt > SURVEY_MS) await this.survey(link);
    const due = [...this.waiting].flatMap(([job, entry]) => (entry.due <= Date.now() ? job : []));
    if (due.length > 0 && !(await isMarked(link.store)))
      throw new Error(`${link.target.name} is no longer the replica that it was. Is it mounted, or was it emptied?`);
    let failure: Error | undefined;
    // One black box that cannot be read does not hold back the others.
    for (const job of due) await this.copy(link, job).catch((error: Error) => (failure ??= error));
    if (failure) throw failure;
  }

  private async copy({ store, ledger }: Link, job: string): Promise<void> {
    const [folder, entry] = [this.home.jobFolder(job), this.waiting.get(job)];
    // An event that comes during the copy puts the job in again.
    this.waiting.delete(job);
    if (!existsSync(folder) || ledger.holds(job)) return;
    try {
      this.copyingSince = entry?.since;
      await push(store, ledger, job, folder);
      // A seal follows its job's last event, and is no event itself.
      if (!ledger.holds(job)) this.notice(job, false);
    } catch (error) {
      if (entry) this.waiting.set(job, entry);
      throw error;
    } finally {
      this.copyingSince = undefined;
    }
  }

  private async follow(): Promise<Link | undefined> {
    const target = readTarget(this.home);
    if (JSON.stringify(target) === JSON.stringify(this.link?.target)) return this.link;
    this.waiting.clear();
    this.link = undefined;
    if (!target) return undefined;
    const store = await openStore(target, readLogin(this.home));
    return (this.link = { target, store, ledger: new Ledger(this.home, target), surveyedAt: 0 });
  }

  private async survey(link: Link): Promise<void> {
    const jobs = listIfPresent(this.home.path('jobs'));
    link.ledger.keepOnly(jobs);
    for (const job of jobs) {
      if (!link.ledger.holds(job)) this.notice(job, true);
      await breathe();
    }
    link.surveyedAt = Date.now();
  }

  private report(message: string | undefined): void {
    try {
      const known = this.link?.ledger.trouble;
      if (message === known?.message) return;
      if (message) log('warn', 'Evidence is not reaching the replica.', { error: message });
      else log('info', 'Evidence is reaching the replica again.');
      const since = known?.since ?? new Date().toISOString();
      if (this.link) this.link.ledger.trouble = message ? { since, message } : undefined;
    } catch {
      // The home's own disk is full, which status already says.
    }
  }
}
