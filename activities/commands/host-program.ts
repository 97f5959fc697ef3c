// Programs on the host. They get the environment of whoever started the job, and no shell reads their arguments.
import { execa } from 'execa';
import { hostFault } from '../../domain/errors.js';
import { clipStart, oneLine, printable } from '../../domain/text/format.js';
import { findProgram } from '../../host/primitives/programs.js';
import { hostCommandOf } from '../../machines/shells/host/index.js';
import type { StepContext } from '../step-context.js';
import { CommandSite, type EndedCommand } from './open-command.js';
import { runCommandAt } from './run-command.js';

export interface HostProgram {
  words: string[];
  cwd: string;
  env: Record<string, string>;
  /** When its step is stopped, it is interrupted and gets this long to clean up before it is killed. */
  graceMs?: number;
}

export interface Answer {
  failed: boolean;
  stdout: string;
  stderr: string;
}

const ANSWER_MS = 5 * 60_000;
const ANSWER_BYTES = 256 * 1024 * 1024;

/** Runs it at most once, detached so that it outlives the worker, with its output in the black box. */
export function runProgram(
  context: StepContext,
  { words, cwd, env, graceMs }: HostProgram,
  name = context.op,
): Promise<EndedCommand> {
  const command = { ...hostCommandOf(words, env), cwd, graceMs };
  return runCommandAt(context, new CommandSite(context.job, undefined), command, name);
}

/** For a question that changes nothing. The answer is not recorded, so it may hold a password. */
export async function askProgram(context: StepContext, { words, cwd, env }: HostProgram): Promise<Answer> {
  const [program = '', ...args] = words;
  const result = await execa(program, args, {
    cwd,
    env: { ...context.job.secrets.callerEnvironment, ...env },
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
    timeout: ANSWER_MS,
    maxBuffer: ANSWER_BYTES,
    cancelSignal: context.signal,
  });
  context.signal.throwIfAborted();
  const { failed, stdout = '', stderr = '' } = result;
  return { failed, stdout, stderr: stderr || (failed ? (result.shortMessage ?? '') : '') };
}

/** The standard output of an answer. `doing` completes "Could not …". */
export function outputOf(context: StepContext, { failed, stdout, stderr }: Answer, doing: string): string {
  if (!failed) return stdout;
  const cause = oneLine(printable(context.job.secrets.masker.text(stderr)));
  throw hostFault(`Could not ${doing}: ${clipStart(cause, 600)}`);
}

export function requireProgram(context: StepContext, name: string, usualFolders?: string[]): string {
  const program = findProgram(name, context.job.spec.site.environment, usualFolders);
  if (program) return program;
  throw hostFault(`${name} was not found. Install it or add it to PATH, then start the job again.`);
}
