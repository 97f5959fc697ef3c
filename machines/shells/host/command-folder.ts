// What a host command's launcher and its followers tell each other through its folder.
import { rm } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';
import type { Exit } from '../../../domain/job/event.js';
import { createFile, readJson } from '../../../host/primitives/files.js';
import type { ProcessId } from '../../../host/primitives/processes.js';

export interface Orders {
  words: string[];
  cwd?: string;
  env: NodeJS.ProcessEnv;
}

interface Files {
  /** Removed before the claim is, so that a late launcher does not take an ended command for a new one. */
  prepared: true;
  /** With no launcher, it was taken to keep the command from ever starting. */
  claim: { launcher?: ProcessId; booted_at: number };
  result: Exit;
  killed: true;
}

export const bootedAt = (): number => Date.now() - uptime() * 1000;

export class CommandFolder {
  constructor(readonly path: string) {}

  read<Name extends keyof Files>(name: Name): Files[Name] | undefined {
    return readJson(join(this.path, name));
  }

  /** Says whether this call was the first. */
  write<Name extends keyof Files>(name: Name, content: Files[Name]): boolean {
    return createFile(join(this.path, name), JSON.stringify(content));
  }

  async remove(): Promise<void> {
    for (const path of [join(this.path, 'prepared'), this.path])
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
  }
}
