import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { badInput, codeOf, messageOf, type CheckrideError } from '../../domain/errors.js';

/** Has `write` fill a file beside `file`, which then takes its place whole or not at all. */
export async function writeOut(file: string, write: (temporary: string) => Promise<void> | void): Promise<number> {
  const existing = existsSync(file) ? statSync(file) : undefined;
  const refuse = (cause: string): CheckrideError =>
    badInput(`${file} cannot be written: ${cause}. Give --out another path.`);
  if (existing && !existing.isFile()) throw refuse(existing.isDirectory() ? 'it is a folder' : 'it is not a file');
  const temporary = `${file}.${randomUUID()}.tmp`;
  try {
    mkdirSync(dirname(file), { recursive: true });
    await write(temporary);
    renameSync(temporary, file);
    return statSync(file).size;
  } catch (error) {
    throw codeOf(error) === undefined ? error : refuse(messageOf(error));
  } finally {
    if (existsSync(temporary)) rmSync(temporary);
  }
}
