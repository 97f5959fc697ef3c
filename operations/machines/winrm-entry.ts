import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { decodeText } from '../../domain/text/encoding.js';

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
