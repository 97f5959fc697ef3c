import type { Commands } from '../shell.js';
import { execLocally } from './local-transport.js';
import { PosixCommands } from './posix/commands.js';
import { ScriptRunner } from './posix/script-runner.js';
import type { Transport } from './transport.js';

/** Commands on the host, detached by the same mechanism as a guest's so that they too outlive the worker. */
export function createHostCommands(folder: string, env: NodeJS.ProcessEnv): Commands {
  const transport: Transport = {
    disconnect: () => undefined,
    exec: (commandLine, exchange) => execLocally(['sh', '-c', commandLine], env, exchange),
  };
  return new PosixCommands(new ScriptRunner(transport, 'the host'), folder);
}
