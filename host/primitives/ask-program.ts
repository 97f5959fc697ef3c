import { execa } from 'execa';
import type { HostEnvironment } from '../../domain/machine/machine.js';
import { environmentFor } from './programs.js';

type Unattended = { env: NodeJS.ProcessEnv; extendEnv: false; stdin: 'ignore'; reject: false };

const ANSWER_MS = 60_000;

/** execa's options for a program that runs as the caller's would, reads no input, and may fail. */
export function unattended(environment: HostEnvironment): Unattended {
  return { env: environmentFor(environment), extendEnv: false, stdin: 'ignore', reject: false };
}

/** What a program prints, whatever its exit code. */
export async function printedBy(program: string, args: string[], environment: HostEnvironment): Promise<string> {
  return (await execa(program, args, { ...unattended(environment), timeout: ANSWER_MS })).stdout;
}
