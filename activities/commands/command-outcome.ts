// From a step's text to a command, and from an ended command to the step's outcome.
import { join } from 'node:path';
import { readTail } from '../../blackbox/output.js';
import type { ActionOf } from '../../domain/action.js';
import { CheckrideError } from '../../domain/errors.js';
import type { Channel } from '../../domain/event.js';
import type { StepOutcome } from '../../domain/job.js';
import { PLAN_LIMITS } from '../../domain/plan/plan.js';
import { parseTemplate } from '../../domain/template.js';
import { clipStart, formatBytes, oneLine, printable } from '../../domain/text.js';
import { formatExitCode } from '../../domain/windows.js';
import type { Command } from '../../machines/shell.js';
import type { StepContext } from '../step-context.js';
import type { EndedCommand } from './open-command.js';

type CommandOptions = Pick<ActionOf<'run'>, 'env' | 'cwd' | 'shell' | 'elevated' | 'desktop' | 'background'>;

/** How much of each channel a reply carries. The rest is in the file that it names. */
export const REPLY_BYTES = 8 * 1024;

export function buildCommand(context: StepContext, template: string, options: CommandOptions = {}): Command {
  const env = renderEnvironment(context, options.env);
  const script = parseTemplate(template).map((part, index) => {
    if (typeof part === 'string') return part;
    const variable = `CHECKRIDE_VALUE_${index}`;
    env[variable] = context.valueOf(part);
    return { variable };
  });
  const { cwd, shell, elevated, desktop, background } = options;
  return { script, env, cwd: cwd && context.render(cwd), interpreter: shell, elevated, desktop, background };
}

export function renderEnvironment(context: StepContext, env: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, context.render(value)]));
}

export function outputData(context: StepContext, ended: EndedCommand): Record<string, unknown> {
  const { folder } = context.job.recorder;
  const channel = (name: Channel): Record<string, unknown> => {
    const { path, bytes } = ended[name];
    const rest = path !== undefined &&
      bytes > REPLY_BYTES && { [`${name}_bytes`]: bytes, [`${name}_path`]: join(folder, path) };
    return { [name]: readTail(folder, ended[name], REPLY_BYTES), ...rest };
  };
  return {
    exit_code: ended.end.state === 'exited' ? ended.end.code : null,
    ...channel('stdout'),
    ...channel('stderr'),
    truncated: Math.max(ended.stdout.bytes, ended.stderr.bytes) > REPLY_BYTES,
  };
}

/** The exit code. Any other end is thrown as the error that says what became of the command. */
export function exitCodeOf(context: StepContext, ended: EndedCommand): number {
  const { end } = ended;
  if (end.state === 'exited') return end.code;
  context.partial = { ...context.partial, data: outputData(context, ended) };
  if (end.state === 'killed') context.waitingFor = `the command, which was then killed${lastWords(context, ended)}`;
  context.signal.throwIfAborted();
  switch (end.state) {
    case 'rebooted':
      throw new CheckrideError(
        'machine',
        'The command was interrupted by reboot, and was not run again. If it is meant to reboot the machine, add "expect_reboot: true".',
      );
    case 'powered_off':
      throw new CheckrideError(
        'machine',
        'The machine was powered off under the command, which was not run again. Start the machine and look at what it left.',
      );
    case 'unknown':
      throw new CheckrideError('unknown', `The outcome of the command is unknown: ${end.reason}.`);
    default:
      throw new CheckrideError('machine', 'The command was killed before it ended.');
  }
}

export function isAmong(code: number, accepted: number[] = [0]): boolean {
  return accepted.some((candidate) => candidate >>> 0 === code >>> 0);
}

export function commandOutcome(
  context: StepContext,
  ended: EndedCommand,
  { ok, save }: Pick<ActionOf<'run'>, 'ok' | 'save'>,
): StepOutcome {
  const code = exitCodeOf(context, ended);
  const data = outputData(context, ended);
  if (!isAmong(code, ok)) {
    return {
      status: 'failed',
      summary: `Exit code ${formatExitCode(code)}, not ${(ok ?? [0]).join(' or ')}${lastWords(context, ended)}`,
      data,
    };
  }
  const summary = `Exit code ${formatExitCode(code)}.`;
  if (save === undefined) return { status: 'ok', summary, data };
  const value = readTail(context.job.recorder.folder, ended.stdout, PLAN_LIMITS.valueBytes).trim();
  if (ended.stdout.bytes > PLAN_LIMITS.valueBytes || value.includes('\0')) {
    const limit = formatBytes(PLAN_LIMITS.valueBytes);
    return {
      status: 'failed',
      summary: `Only text of up to ${limit} can be saved as "${save}". Make the command print less.`,
      data,
    };
  }
  return { status: 'ok', summary, data, saved: { [save]: value } };
}

export function lastWords(context: StepContext, { stdout, stderr }: EndedCommand): string {
  const words = oneLine(printable(readTail(context.job.recorder.folder, stderr.bytes > 0 ? stderr : stdout, 1000)));
  return words === '' ? '.' : `. Its output ends: ${clipStart(words, 300)}`;
}
