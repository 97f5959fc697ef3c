// The machines that jobs have made and that the settings do not name, and those that jobs have deleted.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { MachineSpec } from '../../domain/machine/machine.js';
import { listIfPresent, readJson, replaceFile } from '../primitives/files.js';
import type { Home } from './home.js';

export interface Listing {
  v: 1;
  spec: MachineSpec;
  /** Passwords that were written in clear, sealed, by the secret name that stands for each in `spec`. */
  logins: Record<string, { key: string; data: string }>;
}

export interface TrashEntry extends Listing {
  id: string;
  project: string;
  deleted_at: string;
  deleted_by: string;
  /** The job that had made the machine, if one had. */
  created_by?: string;
  /** Only for a machine that nobody had to confirm the deletion of. */
  expires_at?: string;
}

export class Listings {
  constructor(
    private readonly home: Home,
    private readonly project: string,
  ) {}

  all(): Listing[] {
    const keys = listIfPresent(this.home.path('created', this.project)).flatMap(
      (file) => /^(\w+)\.json$/.exec(file)?.[1] ?? [],
    );
    return keys.flatMap((key) => this.get(key) ?? []).sort((a, b) => a.spec.name.localeCompare(b.spec.name));
  }

  get(key: string): Listing | undefined {
    return readJson<Listing>(this.fileOf(key));
  }

  put({ v, spec, logins }: Listing): void {
    replaceFile(this.fileOf(spec.key), JSON.stringify({ v, spec, logins }));
  }

  remove(key: string): void {
    rmSync(this.fileOf(key), { force: true });
  }

  seal(passwords: [string, string][]): Listing['logins'] {
    return Object.fromEntries(
      passwords.map(([name, password]) => {
        const { keyId, data } = this.home.keyring.seal(Buffer.from(password), 'secret');
        return [name, { key: keyId, data: data.toString('base64') }];
      }),
    );
  }

  passwordsOf({ logins }: Listing): [string, string][] {
    return Object.entries(logins).map(([name, { key, data }]) => [
      name,
      this.home.keyring.open({ keyId: key, data: Buffer.from(data, 'base64') }, 'secret')?.toString() ?? '',
    ]);
  }

  private fileOf(key: string): string {
    return this.home.path('created', this.project, `${key}.json`);
  }
}

export class Trash {
  constructor(
    private readonly home: Home,
    private readonly project: string,
  ) {}

  /** The project's, newest first. */
  all(): TrashEntry[] {
    return listIfPresent(this.home.path('trash'))
      .flatMap((id) => (/^[\da-f]+$/.test(id) ? (this.get(id) ?? []) : []))
      .filter(({ project }) => project === this.project)
      .sort((a, b) => b.deleted_at.localeCompare(a.deleted_at));
  }

  get(id: string): TrashEntry | undefined {
    return readJson<TrashEntry>(join(this.folderOf(id), 'machine.json'));
  }

  put(entry: TrashEntry): void {
    replaceFile(join(this.folderOf(entry.id), 'machine.json'), JSON.stringify(entry));
  }

  folderOf(id: string): string {
    return this.home.path('trash', id);
  }
}
