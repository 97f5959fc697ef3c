// The home's record of the Vagrantfiles that a model wrote, and of those that a person has confirmed. It outlives jobs.
import { readFileSync, realpathSync, rmSync } from 'node:fs';
import type { UnconfirmedVagrantfile } from '../../domain/steps/host-programs/unconfirmed-code.js';
import { readJson, replaceFile, sha256 } from '../primitives/files.js';
import type { Home } from './home.js';

type Writing = UnconfirmedVagrantfile & { job: string };

export class Vagrantfiles {
  constructor(private readonly home: Home) {}

  /** Call it before the file is written. A copy is then known by its content, and an edit by its place. */
  recordWriting(writing: Writing): void {
    replaceFile(this.file('written', writing.sha256), JSON.stringify(writing));
    replaceFile(this.file('places', sha256(writing.path)), JSON.stringify(writing));
  }

  /** For certain, so that nobody's work is lost when it is replaced. */
  isModels(content: Buffer): boolean {
    const writing = readJson<Writing>(this.file('written', sha256(content)));
    return writing !== undefined && !writing.from_guest;
  }

  /** The file as it now stands, if it needs a person's word and lacks it. One that `isUnlisted` always needs it. */
  unconfirmed(file: string, isUnlisted = false): UnconfirmedVagrantfile | undefined {
    const path = realpathSync(file);
    const hash = sha256(readFileSync(path));
    if (this.isConfirmed(hash)) return undefined;
    const place = readJson<Writing>(this.file('places', sha256(path)));
    const writing =
      readJson<Writing>(this.file('written', hash)) ?? (place && !this.isConfirmed(place.sha256) ? place : undefined);
    return writing || isUnlisted
      ? { path, sha256: hash, job: writing?.job, from_guest: writing?.from_guest }
      : undefined;
  }

  /** For the file's present content. Whatever else a model once wrote in its place is then gone. */
  confirm({ path, sha256: hash }: UnconfirmedVagrantfile, actor: string): void {
    replaceFile(this.file('confirmed', hash), JSON.stringify({ path, actor, at: new Date().toISOString() }));
    const place = readJson<Writing>(this.file('places', sha256(path)));
    if (place && place.sha256 !== hash && sha256(readFileSync(path)) === hash)
      rmSync(this.file('places', sha256(path)), { force: true });
  }

  isConfirmed(hash: string): boolean {
    return readJson(this.file('confirmed', hash)) !== undefined;
  }

  private file(kind: 'written' | 'places' | 'confirmed', hash: string): string {
    return this.home.path('vagrantfiles', kind, `${hash}.json`);
  }
}
