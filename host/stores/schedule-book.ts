// What the home keeps of one schedule. Temporal keeps only its times and whether it is paused.
import { existsSync, rmSync } from 'node:fs';
import type { NotificationEvent, Webhook } from '../../domain/job/notification.js';
import type { Run, Schedule } from '../../domain/schedule/schedule.js';
import { listIfPresent, listStems, readJson, replaceFile } from '../primitives/files.js';
import type { Home } from './home.js';
import { SecretStore } from './secret-store.js';

interface Sealed {
  /** Of the caller who set it. With `isWhole`, they are all of that caller's variables. */
  environment: { variables: NodeJS.ProcessEnv; isWhole: boolean };
  /** With their secrets filled in, so that settings which no longer load can still be reported. */
  webhooks: Webhook[];
}

interface Notes {
  /** Temporal's count of missed times that has been recorded, for the Temporal schedule created at `since`. */
  missed: { since: number; count: number };
  /** How the last notification to each webhook went. */
  deliveries: Record<string, NotificationEvent>;
}

const RUNS_KEPT = 500;

export class ScheduleBook {
  constructor(
    private readonly home: Home,
    readonly id: string,
  ) {}

  static all(home: Home): Schedule[] {
    const schedules = listIfPresent(home.path('schedules'))
      .filter((id) => id.startsWith('schedule-'))
      .flatMap((id) => new ScheduleBook(home, id).read() ?? []);
    return schedules.sort((a, b) => a.name.localeCompare(b.name));
  }

  read(): Schedule | undefined {
    return readJson(this.path('schedule.json'));
  }

  write(schedule: Schedule): void {
    replaceFile(this.path('schedule.json'), JSON.stringify(schedule));
  }

  remove(): void {
    rmSync(this.path('schedule.json'), { force: true });
    this.secrets.clear();
    rmSync(this.path(), { recursive: true, force: true });
  }

  /** Newest first. */
  runs(limit = RUNS_KEPT): Run[] {
    return this.runIds.slice(0, limit).flatMap((id) => this.run(id) ?? []);
  }

  run(id: string): Run | undefined {
    return readJson(this.path('runs', `${id}.json`));
  }

  /** A run that outlives its schedule leaves nothing behind. */
  record(run: Run): void {
    if (!this.exists) return;
    replaceFile(this.path('runs', `${run.id}.json`), JSON.stringify(run));
    for (const id of this.runIds.slice(RUNS_KEPT)) rmSync(this.path('runs', `${id}.json`), { force: true });
  }

  noted<Name extends keyof Notes>(name: Name): Notes[Name] | undefined {
    return readJson(this.path(`${name}.json`));
  }

  note<Name extends keyof Notes>(name: Name, value: Notes[Name]): void {
    if (this.exists) replaceFile(this.path(`${name}.json`), JSON.stringify(value));
  }

  unseal<Name extends keyof Sealed>(name: Name): Sealed[Name] | undefined {
    const stored = this.secrets.get(name);
    return stored === undefined ? undefined : (JSON.parse(stored) as Sealed[Name]);
  }

  seal<Name extends keyof Sealed>(name: Name, value: Sealed[Name]): void {
    if (this.exists) this.secrets.set(name, JSON.stringify(value));
  }

  private get exists(): boolean {
    return existsSync(this.path('schedule.json'));
  }

  private get secrets(): SecretStore {
    return SecretStore.ofOwner(this.home, this.id);
  }

  private get runIds(): string[] {
    return listStems(this.path('runs'), '.json').sort().reverse();
  }

  private path(...parts: string[]): string {
    return this.home.path('schedules', this.id, ...parts);
  }
}
