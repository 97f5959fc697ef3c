import type { Credentials } from './ntlm.js';

export interface Endpoint extends Credentials {
  host: string;
  port: number;
  auth: 'ntlm' | 'basic';
  /** Its presence means HTTPS. With neither field, the certificate must chain to one of Node's own authorities. */
  tls?: {
    /** PEM. */
    ca?: string;
    /** The SHA-256 of the certificate, in hex. It replaces every other check. */
    fingerprint?: string;
  };
  /** Lets Basic send the password and all traffic in clear over HTTP. */
  allowUnencrypted?: boolean;
  /** How long the service may hold a request. A reply is given half as long again. By default 20 seconds. */
  operationTimeoutMs?: number;
}

export function urlOf({ host, port, tls }: Endpoint): string {
  return `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}/wsman`;
}

export function operationTimeoutOf(endpoint: Endpoint): number {
  return endpoint.operationTimeoutMs ?? 20_000;
}
