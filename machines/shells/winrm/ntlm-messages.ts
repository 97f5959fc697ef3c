// The layout of NTLM's three messages (MS-NLMP 2.2.1).
import { malformed } from './errors.js';

const SIGNATURE = Buffer.from('NTLMSSP\0');
// Windows 10, NTLM revision 15. The field is informative, but the MIC's place depends on its presence.
const VERSION = Buffer.from([10, 0, 0x61, 0x4a, 0, 0, 0, 15]);

const FLAG = {
  unicode: 0x1,
  requestTarget: 0x4,
  sign: 0x10,
  seal: 0x20,
  ntlm: 0x200,
  alwaysSign: 0x8000,
  extendedSessionSecurity: 0x80000,
  targetInfo: 0x800000,
  version: 0x2000000,
  key128: 0x20000000,
  keyExchange: 0x40000000,
  key56: 0x80000000,
};

const OFFERED_FLAGS = Object.values(FLAG).reduce((all, flag) => all + flag);
export const REQUIRED_FLAGS =
  FLAG.unicode | FLAG.sign | FLAG.seal | FLAG.extendedSessionSecurity | FLAG.key128 | FLAG.keyExchange;

export const PAIR = { end: 0, flags: 6, timestamp: 7, channelBindings: 10 };
export const MIC_OFFSET = 72;
const LONGEST_CHALLENGE = 16 * 1024;

export interface Challenge {
  flags: number;
  nonce: Buffer;
  /** The target information, in the server's order. */
  pairs: Map<number, Buffer>;
}

export interface Authenticate {
  flags: number;
  lmResponse: Buffer;
  ntResponse: Buffer;
  domain: string;
  user: string;
  encryptedKey: Buffer;
}

export function writeNegotiate(): Buffer {
  const noName = Buffer.concat([uint32(0), uint32(40)]);
  return Buffer.concat([SIGNATURE, uint32(1), uint32(OFFERED_FLAGS), noName, noName, VERSION]);
}

export function readChallenge(message: Buffer): Challenge {
  const fits = message.length >= 48 && message.length <= LONGEST_CHALLENGE;
  if (!fits || !message.subarray(0, 8).equals(SIGNATURE) || message.readUInt32LE(8) !== 2) {
    throw malformed('its token is not an NTLM challenge');
  }
  const start = message.readUInt32LE(44);
  const end = start + message.readUInt16LE(40);
  if (end > message.length) throw malformed('its NTLM challenge is cut short');
  return {
    flags: message.readUInt32LE(20),
    nonce: message.subarray(24, 32),
    pairs: readPairs(message.subarray(start, end)),
  };
}

/** The MIC is left as zeros, which is how it is hashed. */
export function writeAuthenticate(message: Authenticate): Buffer {
  const { lmResponse, ntResponse, domain, user, encryptedKey } = message;
  const payloads = [lmResponse, ntResponse, utf16(domain), utf16(user), utf16(''), encryptedKey];
  let offset = MIC_OFFSET + 16;
  const fields = payloads.flatMap(({ length }) => {
    offset += length;
    return [uint16(length), uint16(length), uint32(offset - length)];
  });
  const flags = uint32((message.flags & OFFERED_FLAGS) | FLAG.version);
  return Buffer.concat([SIGNATURE, uint32(3), ...fields, flags, VERSION, Buffer.alloc(16), ...payloads]);
}

export function writePairs(pairs: Map<number, Buffer>): Buffer {
  return Buffer.concat([...[...pairs].flatMap(([id, value]) => [uint16(id), uint16(value.length), value]), uint32(0)]);
}

function readPairs(bytes: Buffer): Map<number, Buffer> {
  const pairs = new Map<number, Buffer>();
  for (let at = 0; at + 4 <= bytes.length;) {
    const id = bytes.readUInt16LE(at);
    const end = at + 4 + bytes.readUInt16LE(at + 2);
    if (id === PAIR.end) return pairs;
    pairs.set(id, bytes.subarray(at + 4, end));
    at = end;
  }
  throw malformed('the target information of its NTLM challenge has no end');
}

export function utf16(text: string): Buffer {
  return Buffer.from(text, 'utf16le');
}

export function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(value >>> 0);
  return bytes;
}

function uint16(value: number): Buffer {
  return uint32(value).subarray(0, 2);
}
