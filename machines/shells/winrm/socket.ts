import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls, TLSSocket } from 'node:tls';
import type { Endpoint } from './endpoint.js';
import { WinRmError } from './errors.js';

const CONNECT_TIMEOUT_MS = 10_000;

/** Returns once the certificate, if there is one, is trusted. Nothing has been written by then. */
export async function openSocket({ host, port, tls }: Endpoint, signal: AbortSignal): Promise<Socket> {
  signal.throwIfAborted();
  const socket = tls
    ? // The verdict is read below, so that a refusal can show the fingerprint.
      connectTls({ host, port, ca: tls.ca, rejectUnauthorized: false, servername: isIP(host) ? undefined : host })
    : connect({ host, port });
  const timer = setTimeout(() => socket.destroy(new Error('timed out')), CONNECT_TIMEOUT_MS);
  // A break between requests only marks the socket as destroyed.
  socket.on('error', () => undefined).setNoDelay();
  try {
    await once(socket, tls ? 'secureConnect' : 'connect', { signal });
    if (socket instanceof TLSSocket) checkCertificate(socket, tls?.fingerprint);
    return socket;
  } catch (error) {
    socket.destroy();
    signal.throwIfAborted();
    if (error instanceof WinRmError) throw error;
    const { code, message } = error as NodeJS.ErrnoException;
    if (code?.startsWith('ERR_SSL')) throw new WinRmError('protocol', `It does not speak HTTPS (${code}).`);
    throw new WinRmError(
      'no-answer',
      code === 'ECONNREFUSED' ? 'Nothing is listening.' : `No connection (${code ?? message}).`,
    );
  } finally {
    clearTimeout(timer);
  }
}

function checkCertificate(socket: TLSSocket, pinned: string | undefined): void {
  const actual = socket.getPeerCertificate().fingerprint256;
  const digits = (fingerprint: string): string => fingerprint.replace(/[:\s]/g, '').toLowerCase();
  if (pinned === undefined ? socket.authorized : digits(pinned) === digits(actual)) return;
  const why = pinned === undefined ? String(socket.authorizationError) : 'it is not the pinned one';
  throw new WinRmError('certificate', `Its certificate is not trusted (${why}). Its SHA-256 fingerprint is ${actual}.`);
}
