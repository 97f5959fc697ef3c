// What every command shares: its session, its one way to print, and its exit code.
import { userInfo } from 'node:os';
import type { Command } from 'commander';
import { CheckrideError, messageOf } from '../domain/errors.js';
import type { Audience } from '../domain/status.js';
import { printable } from '../domain/text.js';
import type { Call, Operation, Result, Standing } from '../operations/operation.js';
import { Session } from '../operations/session.js';
import { HOST_AT_FAULT, printLine } from './output.js';

const EXIT_CODES: Record<Standing, number> = { ok: 0, failed: 1, blocked: 3 };
export const BAD_INPUT = 2;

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

/** With `--json` the error is the one value on standard output. It is on standard error for a person either way. */
export function reportError(error: unknown, json: boolean): void {
  const known =
    error instanceof CheckrideError
      ? error
      : new CheckrideError('host', `Checkride failed: ${messageOf(error)}. Run: checkride doctor`);
  console.error(process.env.CHECKRIDE_DEBUG ? error : printable(known.message));
  process.exitCode = known.kind === 'input' ? BAD_INPUT : HOST_AT_FAULT;
  if (json)
    printLine(JSON.stringify({ error: { kind: known.kind, message: known.message, problems: known.problems } }));
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return 'unknown';
  }
}
