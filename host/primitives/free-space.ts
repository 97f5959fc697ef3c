import { statfsSync } from 'node:fs';
import { codeOf } from '../../domain/errors.js';

// Less than this holds no frame, and hardly a transaction of Temporal's.
const FULL_BYTES = 128 * 1024;

/** `undefined` if the folder is not there, or its file system does not tell. */
export function spaceOf(folder: string): { free: number; total: number } | undefined {
  try {
    const { bsize, blocks, bfree, bavail } = statfsSync(folder);
    // A file system keeps some blocks back for root.
    return blocks > 0
      ? { free: (process.getuid?.() === 0 ? bfree : bavail) * bsize, total: blocks * bsize }
      : undefined;
  } catch {
    return undefined;
  }
}

export function isFull(folder: string): boolean {
  return (spaceOf(folder)?.free ?? Infinity) < FULL_BYTES;
}

export function isOutOfSpace(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT'].includes(codeOf(error) ?? '');
}
