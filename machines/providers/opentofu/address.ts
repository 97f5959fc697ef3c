// Where a machine of a stack is, as the stack's output last said.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { machineFault } from '../../../domain/errors.js';
import { port, text } from '../../../domain/schema/fields.js';
import type { StackMember } from '../../../domain/providers/specs.js';
import { readJson, replaceFile } from '../../../host/primitives/files.js';
import { forgetHostKey } from '../../shells/ssh/host-key.js';

export interface StackAddress {
  host: string;
  port?: number;
  user?: string;
  password?: string;
  /** A file. */
  key?: string;
}

const outputSchema = z.preprocess(
  (value) => (typeof value === 'string' ? { host: value } : value),
  z.object({
    host: z.string().regex(/^[\w.:-]+$/),
    port: port.nullish(),
    user: text.nullish(),
    password: text.nullish(),
    private_key: text.nullish(),
    id: z.unknown().optional(),
  }),
);

interface Stored {
  /** Differs for another instance. */
  instance: string;
  address: StackAddress;
}

export function readAddress(folder: string): StackAddress | undefined {
  return readJson<Stored>(join(folder, 'opentofu.json'))?.address;
}

export function storeAddress(folder: string, { stack, output }: StackMember, value: unknown): void {
  const given = outputSchema.safeParse(value).data;
  if (!given) {
    const shapes = 'an address, or an object with "host" and optionally port, user, password, private_key and id';
    throw machineFault(`The output "${output}" of ${stack} names no machine. Make it ${shapes}.`);
  }
  const instance = JSON.stringify([given.host, given.port, given.id]);
  if (readJson<Stored>(join(folder, 'opentofu.json'))?.instance !== instance) forgetAddress(folder);
  const key = given.private_key ? join(folder, 'opentofu.key') : undefined;
  if (key) replaceFile(key, given.private_key ?? '');
  const [port, user, password] = [given.port ?? undefined, given.user ?? undefined, given.password ?? undefined];
  const stored: Stored = { instance, address: { host: given.host, port, user, password, key } };
  replaceFile(join(folder, 'opentofu.json'), JSON.stringify(stored));
}

/** The next instance has another host key, and its old address may by then be a stranger's. */
export function forgetAddress(folder: string): void {
  for (const name of ['opentofu.json', 'opentofu.key']) rmSync(join(folder, name), { force: true });
  forgetHostKey(folder);
}
