import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import type { Writable } from 'node:stream';
import { machineFault } from '../../../domain/errors.js';
import type { Files, LocalFile, TransferOptions } from '../../shell.js';
import type { AgentPool } from './agent-pool.js';

// The second try starts from nothing, in case what an earlier attempt left was damaged.
const UPLOAD_TRIES = 2;
const MIB = 1024 * 1024;

/** Files move with the login's own rights, which for an administrator are already the full ones. */
export class PowerShellFiles implements Files {
  private readonly chunkBytes: number;

  constructor(private readonly agents: AgentPool) {
    // Where each chunk costs a start of PowerShell, there should be fewer.
    this.chunkBytes = agents.keepsAgents ? MIB : 8 * MIB;
  }

  async upload(file: LocalFile, to: string, { signal }: TransferOptions): Promise<string> {
    const call = { purpose: `upload to ${to}`, signal };
    const tag = `.checkride-${file.sha256.slice(0, 16)}.part`;
    for (let attempt = 1; attempt <= UPLOAD_TRIES; attempt++) {
      const opened = await this.agents.call('Open-Upload', { to, name: basename(file.path), tag }, call);
      const [target, part] = [opened.text('target'), opened.text('part')];
      let start = Number(opened.text('bytes'));
      for await (const data of createReadStream(file.path, {
        start,
        highWaterMark: this.chunkBytes,
      }) as AsyncIterable<Buffer>) {
        await this.agents.call('Write-Range', { part, start, data }, call);
        start += data.length;
      }
      const verdict = await this.agents.call(
        'Complete-Upload',
        { part, target, sha256: file.sha256 },
        { ...call, isLong: true },
      );
      if (verdict.flag('ok')) return target;
    }
    const fix = 'Check that nothing is still writing the file.';
    throw machineFault(`${file.path} arrived on ${this.agents.machine} with another hash, twice. ${fix}`);
  }

  async find(pattern: string, { signal }: TransferOptions): Promise<{ path: string; bytes: number }[]> {
    const reply = await this.agents.call('Find-Files', { pattern }, { purpose: `read ${pattern}`, signal });
    const rows = reply.text('rows').split('\0').filter(Boolean);
    return rows.map((row) => ({ bytes: parseInt(row), path: row.slice(row.indexOf(' ') + 1) }));
  }

  async read(
    path: string,
    range: { start: number; end: number },
    sink: Writable,
    { signal }: TransferOptions,
  ): Promise<void> {
    for (let { start } = range; start < range.end;) {
      const limit = Math.min(this.chunkBytes, range.end - start);
      const reply = await this.agents.call('Read-Range', { path, start, limit }, { purpose: `read ${path}`, signal });
      const data = reply.bytes('data');
      if (data.length === 0) return;
      await new Promise<void>((resolve, reject) => sink.write(data, (error) => (error ? reject(error) : resolve())));
      start += data.length;
    }
  }

  async hash(path: string, bytes: number, { signal }: TransferOptions): Promise<string> {
    const call = { purpose: `read ${path}`, signal, isLong: true };
    return (await this.agents.call('Read-Hash', { path, limit: bytes }, call)).text('sha256');
  }
}
