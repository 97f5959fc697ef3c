import { spawn } from 'node:child_process';
import { CheckrideError } from '../../domain/errors.js';
import type { Commands } from '../shell.js';
import { PosixCommands } from './posix/commands.js';
import { ScriptRunner } from './posix/script-runner.js';
import { STDERR_KEPT, type Transport } from './transport.js';

/** Commands on the host, detached by the same mechanism as a guest's so that they too outlive the worker. */
export function createHostCommands(folder: string, env: NodeJS.ProcessEnv): Commands {
  return new PosixCommands(new ScriptRunner(localTransport(env), 'the host'), folder);
}

function localTransport(env: NodeJS.ProcessEnv): Transport {
  return {
    disconnect: () => undefined,
    exec: (commandLine, { input, output, signal }) =>
      new Promise((resolve, reject) => {
        const child = spawn('sh', ['-c', commandLine], { env, signal, windowsHide: true });
        let stderr = '';
        child.stdin.on('error', () => undefined);
        input.pipe(child.stdin);
        child.stdout.pipe(output, { end: false });
        child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-STDERR_KEPT)));
        child.on('error', (error) => {
          const cause = new CheckrideError(
            'host',
            `Host commands need "sh" on PATH, and it did not start: ${error.message}`,
          );
          reject(signal.aborted ? (signal.reason as Error) : cause);
        });
        child.on('close', (code) => {
          if (code === null) reject(new CheckrideError('unreachable', 'A shell on the host was killed.'));
          else resolve({ code, stderr });
        });
      }),
  };
}
