// The body of a sealed message (MS-WSMV 2.2.9.1). It looks like MIME, and no MIME parser would take it.
import { malformed } from './errors.js';
import type { Sealed } from './ntlm.js';
import { uint32 } from './ntlm-messages.js';

const PROTOCOL = 'application/HTTP-SPNEGO-session-encrypted';
const BOUNDARY = '--Encrypted Boundary';
const PAYLOAD_HEADER = 'Content-Type: application/octet-stream\r\n';
const SIGNATURE_BYTES = 16;
const LONGEST_HEADER = 1024;

export const SOAP_TYPE = 'application/soap+xml;charset=UTF-8';
export const SEALED_TYPE = `multipart/encrypted;protocol="${PROTOCOL}";boundary="Encrypted Boundary"`;

export function frame({ signature, ciphertext }: Sealed): Buffer {
  const header = [
    BOUNDARY,
    `\tContent-Type: ${PROTOCOL}`,
    `\tOriginalContent: type=${SOAP_TYPE};Length=${ciphertext.length}`,
    BOUNDARY,
    `\t${PAYLOAD_HEADER}`,
  ].join('\r\n');
  const end = Buffer.from(`${BOUNDARY}--\r\n`);
  return Buffer.concat([Buffer.from(header), uint32(signature.length), signature, ciphertext, end]);
}

/** Slices by the stated length, since ciphertext can hold anything, a boundary included. */
export function unframe(body: Buffer): Sealed {
  const head = body.toString('latin1', 0, LONGEST_HEADER);
  const headerEnd = head.indexOf(PAYLOAD_HEADER);
  const length = /;Length=(\d{1,9})\r\n/i.exec(head.slice(0, Math.max(0, headerEnd)))?.[1];
  if (length === undefined) throw malformed('its sealed body has no header');
  const signatureStart = headerEnd + PAYLOAD_HEADER.length + 4;
  const start = signatureStart + SIGNATURE_BYTES;
  const end = start + Number(length);
  const endsThere = body.toString('latin1', end, end + BOUNDARY.length) === BOUNDARY;
  if (!endsThere || body.readUInt32LE(signatureStart - 4) !== SIGNATURE_BYTES) {
    throw malformed('its sealed body is not as long as it says');
  }
  return { signature: body.subarray(signatureStart, start), ciphertext: body.subarray(start, end) };
}
