/**
 * Whose fault an error is, which decides what the engine does about it.
 * - `input`: the caller asked for something wrong. Nothing ran.
 * - `host`: the engine, or a tool on the host, is missing or broken.
 * - `machine`: the machine answered, and the answer was no.
 * - `unreachable`: the machine did not answer. The only kind that is worth trying again.
 * - `unknown`: an effect may or may not have happened, so it must not be repeated.
 */
export type ErrorKind = 'input' | 'host' | 'machine' | 'unreachable' | 'unknown';

/** One fault in a file or an argument. */
export interface Problem {
  file?: string;
  line?: number;
  column?: number;
  message: string;
}

/** An error meant for a person: its message says what failed, on what, and what to do next. */
export class CheckrideError extends Error {
  override readonly name = 'CheckrideError';

  constructor(
    readonly kind: ErrorKind,
    message: string,
    readonly problems: Problem[] = [],
  ) {
    super(message);
  }
}

export const badInput = (message: string, problems?: Problem[]): CheckrideError =>
  new CheckrideError('input', message, problems);
export const hostFault = (message: string): CheckrideError => new CheckrideError('host', message);
export const machineFault = (message: string): CheckrideError => new CheckrideError('machine', message);
export const noAnswer = (message: string): CheckrideError => new CheckrideError('unreachable', message);
export const unknownEffect = (message: string): CheckrideError => new CheckrideError('unknown', message);

const PROBLEMS_SHOWN = 50;

/** Refuses input, naming all of its problems at once. */
export function refusal(subject: string, problems: Problem[]): CheckrideError {
  const shown = problems.slice(0, PROBLEMS_SHOWN);
  const lines = shown.map((problem) => `  ${formatProblem(problem)}`);
  if (problems.length > shown.length) lines.push(`  … and ${problems.length - shown.length} more.`);
  const count = problems.length === 1 ? '1 problem' : `${problems.length} problems`;
  return badInput(`${subject} has ${count}; nothing was run.\n${lines.join('\n')}`, shown);
}

function formatProblem({ file, line, column, message }: Problem): string {
  const place = [file, line, column].filter((part) => part !== undefined).join(':');
  return place ? `${place}: ${message}` : message;
}

export function isKind(error: unknown, kind: ErrorKind): error is CheckrideError {
  return error instanceof CheckrideError && error.kind === kind;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return typeof error === 'object' && error !== null && 'code' in error ? String(error.code) : undefined;
}
