// Writes the small ISO that carries answer files.
import { execa } from 'execa';
import { hostFault } from '../domain/errors.js';
import type { HostEnvironment } from '../domain/machine/machine.js';
import { clipStart } from '../domain/text/format.js';
import { unattended } from '../host/primitives/ask-program.js';
import { findProgram } from '../host/primitives/programs.js';
import type { Blueprint } from './build-roles.js';

const WRITERS = ['xorrisofs', 'genisoimage', 'mkisofs'];

export async function writeDisc(
  target: string,
  { label, files }: NonNullable<Blueprint['answers']>,
  environment: HostEnvironment,
  signal: AbortSignal,
): Promise<void> {
  const [program] = WRITERS.flatMap((name) => findProgram(name, environment, ['/usr/bin', '/opt/homebrew/bin']) ?? []);
  if (!program) {
    throw hostFault(`Answer files need one of ${WRITERS.join(', ')} on the PATH. Install the package xorriso.`);
  }
  const escape = (path: string): string => path.replace(/[\\=]/g, '\\$&');
  const grafts = Object.entries(files).map(([name, path]) => `/${escape(name)}=${escape(path)}`);
  const args = ['-quiet', '-f', '-J', '-r', '-V', label, '-o', target, '-graft-points', ...grafts];
  const result = await execa(program, args, { ...unattended(environment), cancelSignal: signal });
  signal.throwIfAborted();
  if (result.failed) throw hostFault(`The disc of answer files was not written: ${clipStart(result.stderr, 1000)}`);
}
