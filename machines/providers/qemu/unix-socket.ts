import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { basename, dirname, join } from 'node:path';

/** macOS allows 104 bytes, and Linux 108. */
const LONGEST_SOCKET_PATH = 100;

/** A path too long for a socket address is reached through a link in a private folder. */
export function connectAnywhere(path: string): Socket {
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return connect(path);
  // Not the user's temporary folder, which can be too long as well.
  const shortcut = mkdtempSync('/tmp/checkride-');
  try {
    symlinkSync(dirname(path), join(shortcut, 'to'));
    // The system call is made before this returns.
    return connect(join(shortcut, 'to', basename(path)));
  } finally {
    rmSync(shortcut, { recursive: true });
  }
}
