import { createReadStream } from 'node:fs';
import { basename, posix } from 'node:path';
import type { Writable } from 'node:stream';
import { badInput, machineFault } from '../../../domain/errors.js';
import type { Files, LocalFile, TransferOptions } from '../../shell.js';
import { script, type ScriptRunner } from './script-runner.js';
import { assignments, flagWord, pathWord, quote } from './words.js';

// The second try starts from nothing, in case what an earlier attempt left was damaged.
const UPLOAD_TRIES = 2;

/** Streams through the shell itself, so a guest needs no SFTP server and `elevated` works for files too. */
export class PosixFiles implements Files {
  constructor(private readonly runner: ScriptRunner) {}

  async upload(file: LocalFile, to: string, options: TransferOptions): Promise<string> {
    if (to.includes('\n')) throw badInput('The path to upload to holds a line break. Remove it.');
    const invocation = { ...options, purpose: `upload to ${to}` };
    const tag = `.checkride-${file.sha256.slice(0, 16)}.part`;
    for (let attempt = 1; attempt <= UPLOAD_TRIES; attempt++) {
      const begin =
        assignments({ target: pathWord(to), name: quote(basename(file.path)), tag }) + script('begin-upload');
      const { bytes: start, path: target } = sizeAndPath((await this.runner.ask(begin, invocation)).toString());
      const part = posix.join(posix.dirname(target), tag);
      if (start < file.bytes) await this.runner.append(part, createReadStream(file.path, { start }), invocation);
      const words = {
        target: quote(target),
        part: quote(part),
        expected: file.sha256,
        executable: flagWord(file.executable),
      };
      const verdict = await this.runner.ask(
        assignments(words) + script('digest') + script('finish-upload'),
        invocation,
      );
      if (verdict.toString() === 'ok') return target;
    }
    const fix = 'Check that nothing is still writing the file.';
    throw machineFault(`${file.path} arrived on ${this.runner.machine} with another hash, twice. ${fix}`);
  }

  async find(pattern: string, options: TransferOptions): Promise<{ path: string; bytes: number }[]> {
    const body = assignments({ pattern: pathWord(pattern) }) + script('find');
    const reply = await this.runner.ask(body, { ...options, purpose: `read ${pattern}` });
    return reply.toString().split('\0').slice(0, -1).map(sizeAndPath);
  }

  async read(
    path: string,
    range: { start: number; end: number },
    sink: Writable,
    options: TransferOptions,
  ): Promise<void> {
    const body = `exec <${quote(path)}\ntail -c +${range.start + 1} 2>/dev/null | head -c ${range.end - range.start}`;
    await this.runner.stream(
      body,
      { ...options, purpose: `read ${path}` },
      (chunk) => new Promise((resolve, reject) => sink.write(chunk, (error) => (error ? reject(error) : resolve()))),
    );
  }

  async hash(path: string, bytes: number, options: TransferOptions): Promise<string> {
    const body = `${script('digest')}exec <${quote(path)}\nhead -c ${bytes} | digest`;
    return (await this.runner.ask(body, { ...options, purpose: `read ${path}` })).toString().slice(0, 64);
  }
}

function sizeAndPath(row: string): { path: string; bytes: number } {
  const space = row.indexOf(' ');
  return { bytes: Number(row.slice(0, space)), path: row.slice(space + 1) };
}
