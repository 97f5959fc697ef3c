import { spawn } from 'node:child_process';
import { hostFault, noAnswer } from '../../domain/errors.js';
import { STDERR_KEPT, type Exchange, type Exit } from './transport.js';

/** Runs one attached program on the host, as a transport would on a machine. */
export function execLocally(
  [program, ...args]: [string, ...string[]],
  env: NodeJS.ProcessEnv,
  { input, output, signal }: Exchange,
): Promise<Exit> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env, signal, windowsHide: true });
    let stderr = '';
    child.stdin.on('error', () => undefined);
    input.on('error', reject);
    input.pipe(child.stdin);
    child.stdout.pipe(output, { end: false });
    child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-STDERR_KEPT)));
    child.on('error', (error) => {
      const cause = `Commands here need "${program}" on PATH, and it did not start: ${error.message}`;
      reject(signal.aborted ? (signal.reason as Error) : hostFault(cause));
    });
    child.on('close', (code) => {
      if (code === null) reject(noAnswer('A shell on the host was killed.'));
      else resolve({ code, stderr });
    });
  });
}
