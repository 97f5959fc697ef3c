// What every command shares: its session, its one way to print, and its exit code.
import { userInfo } from 'node:os';
import type { Command } from 'commander';
import type { Audience } from '../domain/settings/access.js';
import type { Call, Result, Standing } from '../operations/call.js';
import type { Operation } from '../operations/operation.js';
import { Session } from '../operations/session.js';
import { printLine } from './output.js';

const EXIT_CODES: Record<Standing, number> = { ok: 0, failed: 1, blocked: 3 };

export class Invocation {
  readonly json: boolean;
  readonly call: Call;

  constructor(command: Command, audience: Audience = 'person') {
    const { json = false, config } = command.optsWithGlobals<{ json?: boolean; config?: string }>();
    this.json = json;
    const session = new Session({ audience, actor: `cli:${userName()}`, config, say: (line) => console.error(line) });
    this.call = { session, deadline: Infinity };
  }

  async run(operation: Operation, input: object = {}): Promise<void> {
    this.print(await operation.invoke(input, this.call));
  }

  print({ value, text, standing }: Result): void {
    process.exitCode = EXIT_CODES[standing];
    printLine(this.json ? JSON.stringify(value) : text);
  }
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return 'unknown';
  }
}
