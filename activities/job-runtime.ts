import { randomUUID } from 'node:crypto';
import { isCopy } from '../blackbox/copy-note.js';
import { familyHasOpenCommands, findInFamily } from '../blackbox/family.js';
import { regressedSince } from '../blackbox/issues.js';
import { Recorder } from '../blackbox/recorder.js';
import { readSpec } from '../blackbox/spec.js';
import { CheckrideError } from '../domain/errors.js';
import type { JobEvent } from '../domain/event.js';
import type { JobEnding, JobSpec } from '../domain/job.js';
import type { MachineSpec } from '../domain/machine.js';
import { renderTemplate } from '../domain/template.js';
import { isOutOfSpace } from '../host/free-space.js';
import type { Home } from '../host/home.js';
import { readEpoch, type Machine } from '../machines/machine.js';
import type { MachinePool } from '../machines/pool.js';
import { SecretValues } from '../host/secret-values.js';
import { noticeVagrantfiles } from './host-tools/shared-vagrantfiles.js';
import type { Messenger } from './watchdog/alarm-book.js';
import { HostDisk } from './watchdog/host-disk.js';
import { Watchdog } from './watchdog/watchdog.js';

/** What the worker keeps in memory for one job. All of it can be built again from the black box. */
export class JobRuntime {
  readonly recorder: Recorder;
  readonly secrets: SecretValues;
  readonly watchdog: Watchdog;
  /** Called when the job ends, to let go of what was opened for it. */
  readonly closers: (() => Promise<void>)[] = [];
  /** Awaited before the final record, for what belongs in the black box ahead of it. They must not throw. */
  readonly lastWords: (() => Promise<void>)[] = [];

  constructor(
    readonly spec: JobSpec,
    readonly home: Home,
    private readonly pool: MachinePool,
    messenger: Messenger,
    readonly disk: HostDisk,
  ) {
    this.recorder = new Recorder(home.jobFolder(spec.id), home.hostId);
    this.secrets = new SecretValues(home, spec);
    this.watchdog = new Watchdog(this, messenger, disk);
  }

  machine(name: string | undefined): Machine {
    const reveal = (template: string): string =>
      renderTemplate(template, (reference) => this.secrets.reveal(reference.name));
    return this.pool.get(this.machineSpec(name), this.spec.site.environment, reveal);
  }

  /** For a machine that is not the job's to log in to, or when the job's secrets are gone. */
  withoutShell(spec: MachineSpec): Machine {
    return this.pool.get(spec, this.spec.site.environment);
  }

  epochOf(machine: string): number {
    return readEpoch(this.home.machineFolder(this.machineSpec(machine).key));
  }

  machineSpec(name: string | undefined): MachineSpec {
    const spec = this.spec.site.machines[name ?? ''];
    if (!spec) throw new CheckrideError('input', `"${name}" is not one of this job's machines.`);
    return spec;
  }

  /** Whether this job, or another of its mission, recorded the intent. What one of them made belongs to all. */
  familyHas(id: string): boolean {
    if (this.recorder.find(id, 'intent')) return true;
    const isAlone = this.spec.parent === null && !this.recorder.summary.children;
    return !isAlone && findInFamily(this.home.jobFolder(this.spec.root), id) !== undefined;
  }

  note(text: string, { op, issue }: { op?: string; issue?: boolean } = {}): void {
    this.recorder.append(`note/${randomUUID()}`, { type: 'note', op, text: this.secrets.masker.text(text), issue });
  }

  /** Writes the final record. Handed-off secrets are kept only while a command remains to be killed with them. */
  async end(ending: JobEnding): Promise<void> {
    for (const close of this.closers.splice(0)) void close().catch(() => undefined);
    await Promise.all(this.lastWords.map((write) => write()));
    noticeVagrantfiles(this);
    const last_good_run = regressedSince(this.recorder.folder, this.recorder.summary, ending);
    await this.recorder.commit('job/ended', {
      type: 'job.ended',
      ...ending,
      last_good_run,
      heads: this.recorder.heads,
    });
    const { open_commands, children } = this.recorder.summary;
    const isOpen = children ? familyHasOpenCommands(this.recorder.folder) : Object.keys(open_commands).length > 0;
    if (this.spec.parent === null && !isOpen) this.secrets.handoff.clear();
  }
}

/** Gives each job one runtime, and lets it go when the job has ended and nobody is using it. */
export class JobRuntimes {
  /** Called with each runtime as it is built: at a job's start, in a new worker, and for late events after its end. */
  readonly onLoad: ((runtime: JobRuntime) => void)[] = [];
  /** Told of every new event of every job. They must not throw. */
  readonly onEvent: ((event: JobEvent, spec: JobSpec) => void)[] = [];
  private readonly open = new Map<string, { runtime: JobRuntime; users: number }>();
  private readonly disk: HostDisk;

  constructor(
    private readonly home: Home,
    private readonly pool: MachinePool,
    private readonly messenger: Messenger,
  ) {
    this.disk = new HostDisk(home);
  }

  exists(job: string): boolean {
    const folder = this.home.jobFolder(job);
    return this.open.has(job) || (!isCopy(folder) && readSpec(folder) !== undefined);
  }

  async use<Value>(job: string, work: (runtime: JobRuntime) => Promise<Value>): Promise<Value> {
    const entry = this.open.get(job) ?? { runtime: this.load(job), users: 0 };
    this.open.set(job, entry);
    entry.users++;
    try {
      const value = await work(entry.runtime);
      await entry.runtime.watchdog.review();
      return value;
    } catch (error) {
      if (isOutOfSpace(error)) this.disk.markFull();
      throw error;
    } finally {
      if (--entry.users === 0 && entry.runtime.recorder.summary.ending) {
        this.open.delete(job);
        entry.runtime.recorder.close();
      }
    }
  }

  private load(job: string): JobRuntime {
    const folder = this.home.jobFolder(job);
    const spec = readSpec(folder);
    if (!spec)
      throw new CheckrideError(
        'host',
        `The black box of job ${job} is gone from ${folder}. Put it back, and the job goes on.`,
      );
    const runtime = new JobRuntime(spec, this.home, this.pool, this.messenger, this.disk);
    runtime.recorder.listeners.add((event) => this.onEvent.forEach((tell) => tell(event, spec)));
    for (const attach of this.onLoad) attach(runtime);
    return runtime;
  }
}
