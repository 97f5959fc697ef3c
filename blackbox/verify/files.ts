// Holds a black box's files against what its events say of them.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { clip } from '../../domain/text/format.js';
import { sha256OfFile } from '../../host/primitives/files.js';
import { readRange, sha256OfRange } from '../output.js';
import { isInside } from '../paths.js';
import { pictureClaim, type Claim } from './claims.js';
import { eventFault, type Fault, type Findings, type Item } from './findings.js';

const NOUNS: Partial<Record<Item, string>> = { job: 'The frozen job', footage: 'The frame log' };
const PICTURE = /\{"type":"picture","path":"(transcript\/pictures\/[\da-f]{64}\.\w+)"/g;

export class FileCheck {
  private readonly claims = new Map<string, Claim[]>();

  constructor(
    private readonly folder: string,
    private readonly findings: Findings,
  ) {}

  get paths(): Set<string> {
    return new Set(this.claims.keys());
  }

  add(claim: Claim): void {
    if (!isInside(claim.path)) {
      const message = `Event ${claim.seq} names a file outside the black box: ${clip(String(claim.path), 120)}`;
      return void this.findings.problems.push(eventFault('changed', message, { seq: claim.seq }));
    }
    const known = this.claims.get(claim.path) ?? [];
    this.claims.set(claim.path, known);
    const last = known.at(-1);
    if (claim.sha256 === undefined && last && last.sha256 === undefined) known.pop();
    if (claim.range || claim.sha256 !== last?.sha256) known.push(claim);
  }

  /** `hasEnded` says that nothing is still being written. */
  async run(hasEnded: boolean): Promise<void> {
    // A transcript adds its pictures to the map as it is read, and the loop then reaches them too.
    for (const [path, claims] of this.claims) {
      const [first] = claims;
      const stats = statSync(join(this.folder, path), { throwIfNoEntry: false });
      const isEmpty = claims.every(({ range }) => range?.end === 0);
      if (first && !stats?.isFile() && !isEmpty) this.report('removed', first);
      else if (stats?.isFile()) await this.compare(path, stats.size, claims, hasEnded);
    }
  }

  private async compare(path: string, size: number, claims: Claim[], hasEnded: boolean): Promise<void> {
    const { folder } = this;
    for (const claim of claims) {
      const { range, sha256 } = claim;
      if (range && range.end > size)
        return this.report('changed', claim, `: it ends at byte ${size}, not ${range.end}`);
      if (sha256 === undefined) continue;
      const actual = await (range
        ? sha256OfRange(folder, path, range.start, range.end)
        : sha256OfFile(join(folder, path)));
      if (actual !== sha256) return this.report('changed', claim, range && ` in bytes ${range.start} to ${range.end}`);
      if (!range || claim.item !== 'transcript' || range.end <= range.start) continue;
      for (const [, picture = ''] of readRange(folder, path, range.start, range.end).toString().matchAll(PICTURE))
        this.add(pictureClaim(picture, claim.seq));
    }
    const last = claims.at(-1);
    const covered = last?.range?.end ?? size;
    if (!last || !hasEnded || covered >= size) return;
    // Nothing reads a transcript or an output past its last event, whereas a frame log is read to its end.
    if (last.item === 'footage')
      this.report('changed', last, `: no event vouches for its last ${size - covered} bytes`);
    else
      this.findings.notes.push(
        `${path} ends in ${size - covered} bytes that no event names, as a crash leaves them. They are not evidence.`,
      );
  }

  private report(what: Fault['what'], { item, path, seq }: Claim, detail = ''): void {
    const message = `${NOUNS[item] ?? `The ${item}`} ${path}, which event ${seq} names, was ${what}${detail}.`;
    this.findings.problems.push({ what, item, path, seq, message });
  }
}
