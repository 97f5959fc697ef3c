import type { Command, Commands } from '../../shell.js';
import { execLocally } from '../local-transport.js';
import { PosixCommands } from '../posix/commands.js';
import { ScriptRunner } from '../posix/script-runner.js';
import type { Transport } from '../transport.js';
import { NodeCommands } from './node-commands.js';
import { wordsAsScript } from './words.js';

/** Commands on the host, detached as a guest's are so that they too outlive the worker. */
export function createHostCommands(folder: string, env: NodeJS.ProcessEnv): Commands {
  if (process.platform === 'win32') return new NodeCommands(folder, env);
  const transport: Transport = {
    disconnect: () => undefined,
    exec: (commandLine, exchange) => execLocally(['sh', '-c', commandLine], env, exchange),
  };
  return new PosixCommands(new ScriptRunner(transport, 'the host'), folder);
}

/** A program and its arguments, in the form that the host's commands take. */
export function hostCommandOf(words: string[], env: Record<string, string>): Command {
  const { script, variables } = wordsAsScript(words);
  return { script, env: { ...env, ...variables }, interpreter: 'sh' };
}
