// The first key that a machine shows is pinned, and any other is refused until a person forgets the pin.
import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { machineFault, type CheckrideError } from '../../../domain/errors.js';
import { readIfPresent, replaceFile } from '../../../host/primitives/files.js';

export const pinFile = (folder: string): string => join(folder, 'ssh-host-key');

export function checkHostKey(key: Buffer, folder: string, machine: string): CheckrideError | undefined {
  const shown = `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
  const pinned = readIfPresent(pinFile(folder))?.toString();
  if (pinned === undefined) replaceFile(pinFile(folder), shown);
  if (pinned === undefined || pinned === shown) return undefined;
  return machineFault(
    `The SSH host key of ${machine} changed from ${pinned} to ${shown}, so nothing was sent to it. ` +
      `If you rebuilt the machine, run: checkride machine forget-key ${JSON.stringify(machine)}`,
  );
}

export function forgetHostKey(folder: string): void {
  rmSync(pinFile(folder), { force: true });
}
