// How QEMU is reached where Unix sockets are not to be had. Whoever reaches its monitor can run programs as this user, so
// that port speaks TLS with a key that only the machine's folder holds, and each side proves to the other that it has it.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { badInput } from '../../../domain/errors.js';
import type { HostEnvironment } from '../../../domain/machine/machine.js';
import { replaceFile } from '../../../host/primitives/files.js';
import { freePort, LOOPBACK } from '../../../host/primitives/ports.js';
import type { Card, Ports } from './networks.js';

/** QEMU fixes the name. */
export const KEY_FILE = 'keys.psk';
const IDENTITY = 'checkride';
const KEY_BYTES = 32;

export function usesLoopback({ CHECKRIDE_QEMU_SOCKETS: setting }: HostEnvironment): boolean {
  const choices = process.platform === 'win32' ? ['tcp'] : ['unix', 'tcp'];
  const choice = setting?.trim().toLowerCase() ?? choices[0];
  if (choices.some((known) => known === choice)) return choice === 'tcp';
  throw badInput(`CHECKRIDE_QEMU_SOCKETS is "${setting}". Set it to ${choices.join(' or ')}.`);
}

/** Each QEMU gets a key and ports of its own. */
export async function prepareLoopback(folder: string, cards: Card[]): Promise<Ports> {
  replaceFile(join(folder, KEY_FILE), `${IDENTITY}:${randomBytes(KEY_BYTES).toString('hex')}\n`);
  const ports: Ports = { monitor: await freePort(), cards: {} };
  for (const card of cards) if ('network' in card) ports.cards[card.id] = await freePort();
  return ports;
}

export function monitorArguments({ monitor }: Ports): string[] {
  return [
    ...['-object', 'tls-creds-psk,id=key,endpoint=server,dir=.'],
    ...['-chardev', `socket,id=monitor,host=${LOOPBACK},port=${monitor},server=on,wait=off,nodelay=on,tls-creds=key`],
    ...['-mon', 'chardev=monitor,mode=control'],
  ];
}

export function connectToMonitor(folder: string, { monitor }: Ports): Socket {
  const [, key = ''] = readFileSync(join(folder, KEY_FILE), 'utf8').trim().split(':');
  return connect({
    host: LOOPBACK,
    port: monitor,
    pskCallback: () => ({ identity: IDENTITY, psk: Buffer.from(key, 'hex') }),
    // Under TLS 1.3 a server could show a certificate in place of the key. This suite has no certificates, nor names in them.
    maxVersion: 'TLSv1.2',
    ciphers: 'ECDHE-PSK-CHACHA20-POLY1305',
    checkServerIdentity: () => undefined,
  }).setNoDelay(true);
}
