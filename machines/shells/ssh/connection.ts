import { connect, type Socket } from 'node:net';
import ssh2, { type Client, type ClientErrorExtensions } from 'ssh2';
import { machineFault, noAnswer } from '../../../domain/errors.js';
import { credentialsOf, describeLogin, type SshLogin } from './credentials.js';
import { checkHostKey } from './host-key.js';

export interface SshTarget extends SshLogin {
  machine: string;
  /** Where the host key is pinned. */
  folder: string;
  host: string;
  /** Asked at each connection, because a driver may pick another port at each start. */
  port(): Promise<number>;
  /** The least time to wait for the server's first byte. */
  bannerMs?: number;
}

// An emulated guest takes half a minute over a handshake, and a busy one is slow to answer a keep-alive.
const TIMING = { readyTimeout: 120_000, keepaliveInterval: 5000, keepaliveCountMax: 12 };

/** `bannerMs` bounds the wait for the first byte: a hypervisor's NAT accepts a connection before the guest listens. */
export async function openConnection(target: SshTarget, bannerMs: number, signal: AbortSignal): Promise<Client> {
  const credentials = credentialsOf(target);
  const port = await target.port();
  signal.throwIfAborted();
  const place = `${target.machine} (${target.host}:${port})`;
  const socket = gatherWrites(connect({ host: target.host, port, noDelay: true }));
  const client = new ssh2.Client();
  const hangUp = (): unknown => socket.destroy();
  signal.addEventListener('abort', hangUp, { once: true });
  socket.once('close', () => signal.removeEventListener('abort', hangUp));
  return new Promise((resolve, reject) => {
    const fail = (error: Error): void => {
      reject(error);
      socket.destroy();
    };
    const unreachable = (cause: string): void => fail(noAnswer(`SSH to ${place} failed: ${cause}.`));
    // Timers run before sockets are read, so after a stall of this process the banner may be waiting unread.
    const giveUpIfSilent = (): unknown =>
      setTimeout(() => socket.bytesRead === 0 && unreachable('nothing answered'), 100);
    const bannerTimer = setTimeout(giveUpIfSilent, bannerMs);
    socket.once('close', () => clearTimeout(bannerTimer));
    client.on('ready', () => resolve(client));
    client.on('close', () => unreachable('the connection was closed'));
    client.on('keyboard-interactive', (_name, _instructions, _language, prompts, answer) => {
      answer(prompts.map(() => target.password ?? ''));
    });
    client.on('error', (error: Error & ClientErrorExtensions) => {
      if (error.level !== 'client-authentication' && error.level !== 'agent') return unreachable(error.message);
      const fix = 'Check "user", "key" and "password" in its "ssh" entry.';
      fail(machineFault(`${place} refused the login of ${describeLogin(target)}. ${fix}`));
    });
    const hostVerifier = (key: Buffer): boolean => {
      const mismatch = checkHostKey(key, target.folder, target.machine);
      if (mismatch) reject(mismatch);
      return !mismatch;
    };
    client.connect({ ...credentials, ...TIMING, sock: socket, hostVerifier });
  });
}

/** ssh2 writes each packet in three parts, and each write would wake the guest. */
function gatherWrites(socket: Socket): Socket {
  const write = socket.write.bind(socket) as (chunk: Uint8Array) => boolean;
  socket.write = (chunk: Uint8Array): boolean => {
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    return write(chunk);
  };
  return socket;
}
