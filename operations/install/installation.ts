// Puts the server and the skills in one agent's places, and keeps a receipt from which that can be undone exactly.
import { chmodSync, existsSync, mkdirSync, rmdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { decodeExactly, encodingOf } from '../../domain/text/encoding.js';
import { badInput, messageOf, type CheckrideError } from '../../domain/errors.js';
import { listIfPresent, readIfPresent, readJson, replaceFile, sha256 } from '../../host/primitives/files.js';
import type { Home } from '../../host/stores/home.js';
import { resolveLinks } from '../../host/primitives/links.js';
import { serverListOf, type ServerEntry, type ServerList } from './server-list.js';

/** How to get the earlier text back, without a copy of it: such files hold other servers' keys. */
interface Reversal {
  /** Of the text that we left. */
  sha256: string;
  at: number;
  length: number;
  /** `null` when there was no file. */
  was: string | null;
}

interface Receipt {
  v: 1;
  entry?: ServerEntry;
  reversal?: Reversal;
  /** The hash of each file as it was written. */
  files: Record<string, string>;
  folders: string[];
}

export interface Changes {
  changed: string[];
  /** What was in the way or has been edited since, and so stays as it is. */
  kept: string[];
}

const BOM = '\uFEFF';

export class Installation {
  private readonly receiptFile: string;
  private readonly receipt: Receipt;
  private readonly list: ServerList;
  private readonly changes: Changes = { changed: [], kept: [] };
  private readonly text?: string;
  private readonly hasBom: boolean;
  private readonly found: unknown;

  /** It refuses a list that it cannot read, so make all of them before any writes. */
  constructor(
    home: Home,
    private readonly config: string,
  ) {
    this.receiptFile = home.path('installs', `${sha256(config).slice(0, 20)}.json`);
    this.receipt = readJson<Receipt>(this.receiptFile) ?? { v: 1, files: {}, folders: [] };
    this.list = serverListOf(config);
    try {
      const bytes = readIfPresent(config);
      this.hasBom = bytes?.toString('utf8', 0, 3) === BOM;
      if (bytes && encodingOf(bytes) !== 'utf-8') throw new Error('it is not UTF-8');
      this.text = bytes && decodeExactly(bytes, config);
      this.found = this.list.entryIn(this.text ?? '');
    } catch (error) {
      throw this.unreadable(error);
    }
  }

  /** Returns the function that writes it all. */
  prepare(entry: ServerEntry, files: Map<string, string>): () => Changes {
    const isForeign = this.found !== undefined && !isDeepStrictEqual(this.found, this.receipt.entry);
    const isThere = isDeepStrictEqual(this.found, entry);
    const before = isForeign || isThere ? undefined : { text: this.withoutEntry() };
    const after = before && this.withEntry(before.text, entry);
    return () => {
      if (isForeign && !isThere) this.changes.kept.push(this.config);
      try {
        if (before && after !== undefined) {
          this.writeConfig(after);
          Object.assign(this.receipt, { entry, reversal: reversalOf(before.text, after) });
        }
        for (const file of Object.keys(this.receipt.files)) if (!files.has(file)) this.removeFile(file);
        for (const [file, content] of files) this.writeFile(file, content);
      } finally {
        replaceFile(this.receiptFile, JSON.stringify(this.receipt));
      }
      return this.changes;
    };
  }

  /** `entry` and `files` are what this release writes, for a teammate's copy, which has no receipt. */
  undo(entry: ServerEntry, files: Map<string, string>): Changes {
    if (isDeepStrictEqual(this.found, this.receipt.entry ?? entry)) this.writeConfig(this.withoutEntry());
    else if (this.found !== undefined) this.changes.kept.push(this.config);
    if (!existsSync(this.receiptFile)) for (const [file, content] of files) this.receipt.files[file] = sha256(content);
    for (const file of Object.keys(this.receipt.files)) this.removeFile(file);
    for (const folder of this.receipt.folders.toSorted((a, b) => b.length - a.length))
      if (existsSync(folder) && listIfPresent(folder).length === 0) rmdirSync(folder);
    rmSync(this.receiptFile, { force: true });
    return this.changes;
  }

  private withEntry(text = '', entry: ServerEntry): string {
    try {
      const edited = this.list.add(text, entry);
      if (isDeepStrictEqual(this.list.entryIn(edited), entry)) return edited;
      throw new Error('the entry cannot be added to it');
    } catch (error) {
      throw this.unreadable(error);
    }
  }

  private withoutEntry(): string | undefined {
    const { text, receipt } = this;
    if (text === undefined || this.found === undefined) return text;
    if (receipt.reversal?.sha256 === sha256(text)) {
      const { at, length, was } = receipt.reversal;
      return was === null ? undefined : text.slice(0, at) + was + text.slice(at + length);
    }
    try {
      const edited = this.list.remove(text);
      if (this.list.entryIn(edited) === undefined) return edited;
      throw new Error('the entry "checkride" has been rewritten');
    } catch (error) {
      throw this.unreadable(error);
    }
  }

  /** Through a link and with its mode, since such files are often kept in a repository of dotfiles. */
  private writeConfig(text: string | undefined): void {
    this.changes.changed.push(this.config);
    if (text === undefined) return rmSync(this.config);
    const content = (this.hasBom ? BOM : '') + text;
    if (!existsSync(this.config)) {
      this.makeFolder(dirname(this.config));
      return writeFileSync(this.config, content);
    }
    const real = resolveLinks(this.config) ?? this.config;
    const { mode } = statSync(real);
    replaceFile(real, content);
    chmodSync(real, mode);
  }

  private writeFile(file: string, content: string): void {
    const present = readIfPresent(file);
    if (present?.toString() === content) return;
    if (present && sha256(present) !== this.receipt.files[file]) return void this.changes.kept.push(file);
    this.makeFolder(dirname(file));
    writeFileSync(file, content);
    this.receipt.files[file] = sha256(content);
    this.changes.changed.push(file);
  }

  private removeFile(file: string): void {
    const present = readIfPresent(file);
    const isOurs = present && sha256(present) === this.receipt.files[file];
    if (isOurs) rmSync(file);
    if (present) this.changes[isOurs ? 'changed' : 'kept'].push(file);
    delete this.receipt.files[file];
  }

  private makeFolder(folder: string): void {
    if (existsSync(folder)) return;
    this.makeFolder(dirname(folder));
    mkdirSync(folder);
    this.receipt.folders.push(folder);
  }

  private unreadable(error: unknown): CheckrideError {
    const why = messageOf(error).split('\n')[0];
    return badInput(`${this.config} cannot be edited safely: ${why}. Correct it, and try again.`);
  }
}

function reversalOf(before: string | undefined, after: string): Reversal {
  const old = before ?? '';
  let [head, tail] = [0, 0];
  while (head < old.length && old[head] === after[head]) head++;
  while (tail < Math.min(old.length, after.length) - head && old.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const was = before === undefined ? null : old.slice(head, old.length - tail);
  return { sha256: sha256(after), at: head, length: after.length - head - tail, was };
}
