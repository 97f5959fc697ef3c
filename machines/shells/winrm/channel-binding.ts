// Ties an NTLM handshake to the TLS certificate that it was made under (RFC 5929, tls-server-end-point).
import { createHash } from 'node:crypto';
import { uint32 } from './ntlm-messages.js';

// The object identifiers of signatures whose hash is not SHA-256: RSA, ECDSA, and the hash as RSA-PSS names it.
// MD5 and SHA-1 count as SHA-256.
const HASHES = {
  sha384: ['06092a864886f70d01010c', '06082a8648ce3d040303', '0609608648016503040202'],
  sha512: ['06092a864886f70d01010d', '06082a8648ce3d040304', '0609608648016503040203'],
};

/** `certificate` is DER that TLS has already parsed. */
export function channelBinding(certificate: Buffer): Buffer {
  const digest = createHash(signatureHash(certificate)).update(certificate).digest();
  const data = Buffer.concat([Buffer.from('tls-server-end-point:'), digest]);
  return createHash('md5').update(Buffer.alloc(16)).update(uint32(data.length)).update(data).digest();
}

function signatureHash(certificate: Buffer): string {
  const signed = element(certificate, element(certificate, 0).start);
  const { start, end } = element(certificate, signed.end);
  const algorithm = certificate.subarray(start, end);
  return Object.entries(HASHES).find(([, ids]) => ids.some((id) => algorithm.includes(id, 0, 'hex')))?.[0] ?? 'sha256';
}

/** Where the content of the DER element at `at` lies. */
function element(der: Buffer, at: number): { start: number; end: number } {
  const first = der.readUInt8(at + 1);
  const lengthBytes = first < 0x80 ? 0 : first - 0x80;
  const start = at + 2 + lengthBytes;
  return { start, end: start + (lengthBytes === 0 ? first : der.readUIntBE(at + 2, lengthBytes)) };
}
