// The daemons' own logs. Each writes to its standard output, which is a file in the home.
import { copyFileSync, renameSync, truncateSync } from 'node:fs';
import { ifPresent, sizeOf } from './files.js';

export type Level = 'info' | 'warn' | 'error';

export const LOG_LIMITS = { bytes: 8 * 1024 * 1024, older: 3 };

/** One JSON object a line, so that no text can pass for an entry of its own. */
export function log(level: Level, message: string, fields: object = {}): void {
  console.log(JSON.stringify({ at: new Date().toISOString(), level, pid: process.pid, message, ...fields }));
}

/** Copies and empties the file in place, because its writer holds it open, and Temporal's server never opens it again. */
export function rotateIfLong(file: string): void {
  if (sizeOf(file) <= LOG_LIMITS.bytes) return;
  // First, so that a full disk fails here and costs none of the older files.
  copyFileSync(file, `${file}.0`);
  truncateSync(file);
  for (let age = LOG_LIMITS.older; age > 0; age--) ifPresent(() => renameSync(`${file}.${age - 1}`, `${file}.${age}`));
}
