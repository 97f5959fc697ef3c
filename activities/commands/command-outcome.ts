// From a step's text to a command, and from an ended command to the step's outcome.
import { join } from 'node:path';
import { readTail } from '../../blackbox/output.js';
import { machineFault, unknownEffect } from '../../domain/errors.js';
import type { Channel, Exit } from '../../domain/job/event.js';
import type { StepOutcome } from '../../domain/job/outcome.js';
import { PLAN_LIMITS } from '../../domain/plan/limits.js';
import { formatExitCode } from '../../domain/scripts/windows.js';
import type { ActionOf } from '../../domain/steps/index.js';
import { formatBytes } from '../../domain/text/format.js';
import { parseTemplate } from '../../domain/text/template.js';
import type { Command } from '../../machines/shell.js';
import type { StepContext } from '../step-context.js';
import { excerptOf, placeOf, wordsOf } from './excerpt.js';
import type { EndedCommand } from './open-command.js';
import { realOutput, textOf } from './real-output.js';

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

/** Any other end than an exit is thrown as the error that says what became of the command. */
export function exitOf(context: StepContext, ended: EndedCommand, script?: string): Exit {
  const { end } = ended;
  if (end.state === 'exited') return end;
  const excerpt = excerptOf(context, ended, script);
  context.partial = { ...context.partial, data: outputData(context, ended), excerpt };
  if (end.state === 'killed') context.waitingFor = `the command, which was then killed${wordsOf(excerpt)}`;
  context.signal.throwIfAborted();
  switch (end.state) {
    case 'rebooted':
      throw machineFault(
        'The command was interrupted by reboot, and was not run again. If it is meant to reboot the machine, add "expect_reboot: true".',
      );
    case 'powered_off':
      throw machineFault(
        'The machine was powered off under the command, which was not run again. Start the machine and look at what it left.',
      );
    case 'unknown':
      throw unknownEffect(`The outcome of the command is unknown: ${end.reason}.`);
    default:
      throw machineFault('The command was killed before it ended.');
  }
}

export function isAmong(code: number, accepted: number[] = [0]): boolean {
  return accepted.some((candidate) => candidate >>> 0 === code >>> 0);
}

/** Nothing if the command succeeded. Otherwise what there is to add to its exit code, which may be the whole story. */
export function objectionTo({ code, unfinished, output_lost }: Exit, accepted?: number[]): string | undefined {
  if (output_lost) return ', and part of its output was lost on the machine: no space left on device';
  if (!isAmong(code, accepted)) return '';
  return unfinished ? ', which is accepted only from the last command of a script, or from "exit"' : undefined;
}

export function commandOutcome(
  context: StepContext,
  ended: EndedCommand,
  { ok, save, command }: Partial<Pick<ActionOf<'run'>, 'ok' | 'save' | 'command'>>,
): StepOutcome {
  const exit = exitOf(context, ended, command);
  const data = outputData(context, ended);
  const objection = objectionTo(exit, ok);
  const code = `Exit code ${formatExitCode(exit.code)}`;
  if (objection !== undefined) {
    const excerpt = excerptOf(context, ended, command);
    const wanted = isAmong(exit.code, ok) ? '' : `, not ${(ok ?? [0]).join(' or ')}`;
    const summary = code + wanted + placeOf(excerpt) + objection + wordsOf(excerpt);
    return { status: 'failed', summary, data, excerpt };
  }
  if (save === undefined) return { status: 'ok', summary: `${code}.`, data };
  const value = textOf(realOutput(context.job, ended.command, 'stdout'), PLAN_LIMITS.valueBytes)?.trim();
  if (value === undefined || value.includes('\0')) {
    const limit = formatBytes(PLAN_LIMITS.valueBytes);
    return {
      status: 'failed',
      summary: `Only text of up to ${limit} can be saved as "${save}". Make the command print less.`,
      data,
    };
  }
  return { status: 'ok', summary: `${code}.`, data, saved: { [save]: context.job.secrets.seal(value) } };
}
