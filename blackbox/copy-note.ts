// Another host's black box is read from a copy, which lies among this home's own. This note tells it from them.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Depth } from '../domain/fleet/remote-calls.js';
import { readJson, replaceFile } from '../host/primitives/files.js';

export interface CopyNote {
  host: string;
  /** For each depth, the mark of the original when the copy last had all of it. */
  marks: Partial<Record<Depth, string>>;
  /** Those depths at which it has all of a job that has ended. */
  final: Depth[];
}

const NOTE = 'copy.json';

export const isCopy = (folder: string): boolean => existsSync(join(folder, NOTE));
export const readCopyNote = (folder: string): CopyNote | undefined => readJson(join(folder, NOTE));

export function writeCopyNote(folder: string, note: CopyNote): void {
  replaceFile(join(folder, NOTE), JSON.stringify({ v: 1, ...note }), { sync: false });
}
