// What makes a home one of a fleet's hosts.
import { rmSync } from 'node:fs';
import type { HostProfile } from '../../domain/fleet/hosts.js';
import { createFile, listIfPresent, readJson, replaceFile } from '../primitives/files.js';
import type { Home } from './home.js';

export interface OwnProfile extends HostProfile {
  /** The project whose machines it offers. */
  project: string;
}

export class HostRecord {
  constructor(private readonly home: Home) {}

  /** Absent while this home is no host. */
  get profile(): OwnProfile | undefined {
    return readJson(this.home.path('fleet', 'host.json'));
  }

  set profile(profile: OwnProfile | undefined) {
    const file = this.home.path('fleet', 'host.json');
    if (profile) replaceFile(file, JSON.stringify({ v: 1, ...profile }));
    else rmSync(file, { force: true });
  }

  /** The jobs that count against its capacity. */
  get admitted(): string[] {
    return listIfPresent(this.home.path('fleet', 'admitted')).filter((name) => !name.endsWith('.tmp'));
  }

  admit(job: string): void {
    createFile(this.home.path('fleet', 'admitted', job), '');
  }

  release(job: string): void {
    rmSync(this.home.path('fleet', 'admitted', job), { force: true });
  }
}
