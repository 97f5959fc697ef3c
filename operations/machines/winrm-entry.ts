import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { decodeText } from '../../domain/encoding.js';
import { usesHttps, WINRM_PORTS, type MachineEntry } from '../../domain/settings.js';

type WinRmEntry = NonNullable<MachineEntry['winrm']>;

/** The port that the service listens on inside the guest. */
export function servicePort(entry: WinRmEntry): number {
  return usesHttps(entry) ? WINRM_PORTS.https : WINRM_PORTS.http;
}

/** As PEM, or `undefined` if the file holds no certificate. Windows exports them as DER unless told otherwise. */
export function readAuthority(path: string): string | undefined {
  try {
    const bytes = readFileSync(path);
    const pem = bytes[0] === 0x30 ? new X509Certificate(bytes).toString() : decodeText(bytes, path);
    return new X509Certificate(pem).raw.length > 0 ? pem : undefined;
  } catch {
    return undefined;
  }
}
