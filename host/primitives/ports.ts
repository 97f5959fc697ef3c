import { createServer, type AddressInfo } from 'node:net';
import { badInput } from '../../domain/errors.js';

export interface Address {
  /** As in a URL, so an IPv6 address has its brackets. */
  host: string;
  port: number;
}

export const LOOPBACK = '127.0.0.1';

export function isLoopback(host: string): boolean {
  return /^(127\.\d+\.\d+\.\d+|localhost|::1|\[::1\])$/i.test(host);
}

export function hostnameOf(address: string): string | undefined {
  const url = address.includes('://') ? address : `http://${address}`;
  return URL.canParse(url) ? new URL(url).hostname : undefined;
}

/** `PORT` or `HOST:PORT`, to listen on. */
export function parseAddress(written: string): Address {
  const [, typed = LOOPBACK, port] = /^(?:(.+):)?(\d{1,5})$/.exec(written) ?? [];
  const host = hostnameOf(typed);
  if (host && Number(port) <= 65535) return { host, port: Number(port) };
  throw badInput(`"${written}" is no address to listen on. Write it like 8700 or 0.0.0.0:8700.`);
}

export const withoutBrackets = (host: string): string => host.replace(/^\[|\]$/g, '');

/** `preferred` if nothing listens on it, or else any free loopback port. */
export async function freePort(preferred = 0): Promise<number> {
  const port = (await tryPort(preferred)) ?? (await tryPort(0));
  if (port === undefined) throw new Error(`No port on ${LOOPBACK} is free.`);
  return port;
}

function tryPort(port: number): Promise<number | undefined> {
  return new Promise((resolve) => {
    const server = createServer();
    server.once('error', () => resolve(undefined));
    server.listen(port, LOOPBACK, () => {
      const bound = (server.address() as AddressInfo).port;
      server.close(() => resolve(bound));
    });
  });
}
