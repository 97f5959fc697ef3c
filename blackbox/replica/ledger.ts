// What a home knows its replica to hold. Losing it costs only a second upload.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { listIfPresent, readJson, replaceFile, sha256 } from '../../host/primitives/files.js';
import type { Home } from '../../host/stores/home.js';
import { isCopy } from '../copy-note.js';
import { markOf } from '../events.js';
import type { Part } from './manifest.js';
import type { Target } from './target.js';

export interface Holding {
  /** The state of the events for which the manifest was put. Absent while a copy is incomplete. */
  mark?: string;
  files: Record<string, Part[]>;
}

export interface Trouble {
  since: string;
  message: string;
}

export class Ledger {
  private readonly folder: string;

  constructor(
    private readonly home: Home,
    target: Target,
  ) {
    const place = JSON.stringify([target.name, 's3' in target && target.s3.endpoint]);
    this.folder = home.path('replica', sha256(place).slice(0, 16));
  }

  /** Another host's black box is that host's to replicate. */
  holds(job: string): boolean {
    const folder = this.home.jobFolder(job);
    return isCopy(folder) || this.read(job).mark === markOf(folder);
  }

  read(job: string): Holding {
    return readJson<Holding>(this.fileOf(job)) ?? { files: {} };
  }

  write(job: string, holding: Holding): void {
    replaceFile(this.fileOf(job), JSON.stringify(holding), { sync: false });
  }

  keepOnly(jobs: string[]): void {
    const kept = new Set(jobs.map((job) => `${job}.json`));
    for (const name of listIfPresent(join(this.folder, 'jobs')))
      if (!kept.has(name)) rmSync(join(this.folder, 'jobs', name), { force: true });
  }

  /** For a replica that turns out to be empty. */
  clear(): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  get trouble(): Trouble | undefined {
    return readJson(join(this.folder, 'trouble.json'));
  }

  set trouble(trouble: Trouble | undefined) {
    if (trouble) replaceFile(join(this.folder, 'trouble.json'), JSON.stringify(trouble), { sync: false });
    else rmSync(join(this.folder, 'trouble.json'), { force: true });
  }

  private fileOf(job: string): string {
    return join(this.folder, 'jobs', `${job}.json`);
  }
}
