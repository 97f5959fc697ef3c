import { randomUUID } from 'node:crypto';
import { CheckrideError } from '../../../domain/errors.js';
import type { Channel } from '../../../domain/event.js';
import { writePosixScript } from '../../../domain/posix-script.js';
import { writePowerShellScript } from '../../../domain/powershell-script.js';
import { abortable, sleep, within } from '../../../host/waiting.js';
import type { Command, Commands, CommandState, Look } from '../../shell.js';
import { script, wholeScript, type ScriptRunner } from './script-runner.js';
import { assignments, flagWord, pathWord, quote } from './words.js';

const LOOK_BYTES = 2 * 1024 * 1024;
const POSIX_INTERPRETER = /^(\S*\/)?(busybox )?(a|ba|da|k|mk|z)?sh( |$)/;
const POWERSHELL = /^(\S*\/)?pwsh( |$)/;
const NEVER = new AbortController().signal;

export class PosixCommands implements Commands {
  /** Launch scripts that are still attached. Each ends when its command does. */
  private readonly attached = new Map<string, Promise<unknown>>();

  constructor(
    private readonly runner: ScriptRunner,
    /** Not /tmp: a command's folder must be there after a reboot, to tell what became of it. */
    private readonly root = '~/.checkride/commands',
  ) {}

  async prepare(id: string, command: Command, signal: AbortSignal): Promise<string> {
    const words = { script: quote(scriptText(command)) };
    return (await this.call('prepare', id, words, 'prepare a command', signal)).toString();
  }

  async launch(id: string, command: Command, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    // Where output comes late, an attached launcher's claim would be heard of only when the command had ended.
    const staysAttached = !command.background && !this.runner.isBuffered;
    const words = {
      folder: this.folderOf(id),
      launcher: quote(wholeScript(`claimed=+\n${runFunction(command)}${script('launcher')}`)),
      elevated: flagWord(command.elevated),
      background: flagWord(!staysAttached),
    };
    const claimed = new Promise<void>((resolve, reject) => {
      const invocation = { purpose: 'start a command', signal: NEVER };
      const ended = this.runner.stream(assignments(words) + script('launch'), invocation, (chunk) => {
        if (chunk.length > 0) resolve();
      });
      if (staysAttached) this.attached.set(id, ended.then(resolve, reject));
      else ended.then(resolve, reject);
    });
    await abortable(claimed, signal);
  }

  async look(id: string, offsets: Record<Channel, number>, waitMs: number, signal: AbortSignal): Promise<Look> {
    const attached = this.attached.get(id)?.then(() => this.attached.delete(id));
    if (waitMs > 0) await (attached ? abortable(within(waitMs, attached), signal) : sleep(waitMs, signal));
    const divider = randomUUID();
    const words = {
      divider,
      limit: `${LOOK_BYTES}`,
      stdout_from: `${offsets.stdout + 1}`,
      stderr_from: `${offsets.stderr + 1}`,
    };
    const reply = await this.call('look', id, words, 'follow a command', signal);
    const [first, second] = [reply.indexOf(divider), reply.lastIndexOf(divider)];
    const [boot = '', ...state] = reply.subarray(0, first).toString().split(' ');
    const stdout = reply.subarray(first + divider.length, second);
    const stderr = reply.subarray(second + divider.length);
    return { ...parseState(state), boot, stdout, stderr, more: Math.max(stdout.length, stderr.length) >= LOOK_BYTES };
  }

  async kill(id: string, signal: AbortSignal): Promise<void> {
    this.attached.delete(id);
    await this.call('kill', id, {}, 'stop a command', signal);
  }

  async interrupt(id: string, signal: AbortSignal): Promise<void> {
    await this.call('interrupt', id, {}, 'interrupt a command', signal);
  }

  async vitals(id: string, signal: AbortSignal): Promise<string> {
    return (await this.call('vitals', id, {}, 'tell how busy it is', signal)).toString();
  }

  async discard(id: string, signal: AbortSignal): Promise<void> {
    this.attached.delete(id);
    await this.runner.ask(`exec rm -rf ${this.folderOf(id)}`, { purpose: "remove a command's folder", signal });
  }

  private call(
    name: string,
    id: string,
    words: Record<string, string>,
    purpose: string,
    signal: AbortSignal,
  ): Promise<Buffer> {
    return this.runner.ask(assignments({ folder: this.folderOf(id), ...words }) + script(name), { purpose, signal });
  }

  private folderOf(id: string): string {
    return pathWord(`${this.root}/${id}`);
  }
}

function scriptText({ script: parts, env, interpreter }: Command): string {
  if (POWERSHELL.test(interpreter ?? '')) return writePowerShellScript(parts);
  if (
    interpreter !== undefined &&
    !POSIX_INTERPRETER.test(interpreter) &&
    parts.some((part) => typeof part !== 'string')
  ) {
    const fix = 'Pass the value under "env", and read that variable in the script.';
    throw new CheckrideError('input', `A {{…}} value cannot be put safely into a script for "${interpreter}". ${fix}`);
  }
  const { text, integers } = writePosixScript(parts);
  if (integers.some((name) => !/^\s*-?\d+\s*$/.test(env[name] ?? ''))) {
    throw new CheckrideError('input', 'A {{…}} value inside $(( )) is not a whole number, so the command was not run.');
  }
  return text;
}

function runFunction({ env, cwd = '~', interpreter }: Command): string {
  const exports = Object.entries(env).map(([name, value]) => `export ${name}=${quote(value)}\n`);
  const chosen = interpreter?.trim().split(/\s+/).map(quote).join(' ');
  // The interpreter is found first, because `env` may replace PATH or any variable of ours.
  const choose = chosen
    ? `set -- ${chosen}`
    : 'if [ -x /bin/bash ]; then set -- /bin/bash; else set -- "$(command -v bash || command -v sh)"; fi';
  const enter = `cd "$home" && cd -- ${pathWord(cwd)} || exit 126`;
  return `run() {\n${enter}\n${choose}\nset -- "$@" "$folder/script"\n${exports.join('')}exec "$@"\n}\n`;
}

function parseState([state, code, signalled]: string[]): CommandState {
  if (state === 'exited') return { state, code: Number(code), signalled: signalled === '1' };
  const plain = (['unclaimed', 'running', 'killed', 'rebooted', 'lost', 'missing'] as const).find(
    (known) => known === state,
  );
  if (!plain) throw new CheckrideError('unreachable', 'The machine cut its answer short.');
  return { state: plain };
}
