import { execa } from 'execa';
import type { HostEnvironment } from '../../domain/machine/machine.js';
import { environmentFor } from './programs.js';

const ANSWER_MS = 60_000;

/** What a program prints, whatever its exit code. */
export async function printedBy(program: string, args: string[], environment: HostEnvironment): Promise<string> {
  const options = { env: environmentFor(environment), extendEnv: false, reject: false, timeout: ANSWER_MS };
  return (await execa(program, args, { ...options, stdin: 'ignore' })).stdout;
}
