// A command whose own output was lost must not exit as if it had been read.
import { fstatSync, writeFileSync } from 'node:fs';
import { CheckrideError, codeOf, hostFault, messageOf } from '../domain/errors.js';
import { printable } from '../domain/text/format.js';

export const BAD_INPUT = 2;
const HOST_AT_FAULT = 3;

let isLost = false;

export function watchOutput(): void {
  // A reader that has seen enough, such as `head`, is no fault, and leaves the exit code what it was going to be.
  process.stdout.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE') noteLoss('Standard output', error);
    process.exit();
  });
  // Progress is for people, so the command goes on to its result without it.
  process.stderr.on('error', (error) => void (isLost ||= codeOf(error) !== 'EPIPE'));
  process.on('exit', (code) => {
    if (isLost && code === 0) process.exitCode = HOST_AT_FAULT;
  });
}

export function printLine(text: string): void {
  // On a disk that fills part-way through, process.stdout drops the rest of a write and reports nothing.
  if (!fstatSync(process.stdout.fd).isFile()) return void process.stdout.write(`${text}\n`);
  try {
    writeFileSync(process.stdout.fd, `${text}\n`);
  } catch (error) {
    process.stdout.emit('error', error);
  }
}

export function noteLoss(what: string, error: unknown): void {
  isLost = true;
  console.error(`${what} could not be written: ${messageOf(error)}. Free some space, or send it elsewhere.`);
}

/** Open connections must not keep the command alive, but what it printed must reach a slow pipe first. */
export async function exitWhenWritten(): Promise<void> {
  for (const stream of [process.stderr, process.stdout])
    if (stream.writableLength > 0) await new Promise((resolve) => stream.write('', resolve));
  // The error of a write is emitted a moment after it.
  setImmediate(() => process.exit());
}

/** With `--json` the error is the one value on standard output. It is on standard error for a person either way. */
export function reportError(error: unknown, json: boolean): void {
  const known =
    error instanceof CheckrideError ? error : hostFault(`Checkride failed: ${messageOf(error)}. Run: checkride doctor`);
  console.error(process.env.CHECKRIDE_DEBUG ? error : printable(known.message));
  process.exitCode = known.kind === 'input' ? BAD_INPUT : HOST_AT_FAULT;
  if (json)
    printLine(JSON.stringify({ error: { kind: known.kind, message: known.message, problems: known.problems } }));
}
