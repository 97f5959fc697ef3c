// NTLMv2: the answer to a challenge (MS-NLMP 3.3.2), and the sealing that follows it (3.4).
import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { md4 } from 'hash-wasm';
import { malformed, WinRmError } from './errors.js';
import {
  MIC_OFFSET,
  PAIR,
  readChallenge,
  REQUIRED_FLAGS,
  uint32,
  utf16,
  writeAuthenticate,
  writePairs,
} from './ntlm-messages.js';
import { Rc4 } from './rc4.js';

export interface Credentials {
  /** `user`, `DOMAIN\user` or `user@domain`. */
  user: string;
  password: string;
}

export interface Handshake {
  negotiate: Buffer;
  challenge: Buffer;
  /** Present over TLS only: zeros would claim a channel that has no binding. */
  binding?: Buffer;
}

/** What the client chooses by itself. */
export interface Choices {
  nonce: Buffer;
  sessionKey: Buffer;
  time: Buffer;
}

export interface Sealed {
  signature: Buffer;
  ciphertext: Buffer;
}

const HAS_MIC = 0x2;
const FILETIME_OF_1970 = 116_444_736_000_000_000n;

export async function answerChallenge(
  credentials: Credentials,
  handshake: Handshake,
  { nonce, sessionKey, time }: Choices = freshChoices(),
): Promise<{ message: Buffer; sealing: Sealing }> {
  const { flags, nonce: serverNonce, pairs } = readChallenge(handshake.challenge);
  if ((flags & REQUIRED_FLAGS) !== REQUIRED_FLAGS) {
    throw new WinRmError('method', 'It does not offer NTLMv2 with 128-bit sealing, and weaker NTLM is refused.');
  }
  const serverTime = pairs.get(PAIR.timestamp);
  if (serverTime) {
    const given = pairs.get(PAIR.flags);
    pairs.set(PAIR.flags, uint32((given?.length === 4 ? given.readUInt32LE() : 0) | HAS_MIC));
  }
  pairs.delete(PAIR.channelBindings);
  if (handshake.binding) pairs.set(PAIR.channelBindings, handshake.binding);

  const key = await responseKey(credentials);
  const blob = Buffer.concat([
    uint32(0x101),
    uint32(0),
    serverTime ?? time,
    nonce,
    uint32(0),
    writePairs(pairs),
    uint32(0),
  ]);
  const proof = hmac(key, serverNonce, blob);
  const message = writeAuthenticate({
    ...splitUser(credentials.user),
    flags,
    lmResponse: serverTime ? Buffer.alloc(24) : Buffer.concat([hmac(key, serverNonce, nonce), nonce]),
    ntResponse: Buffer.concat([proof, blob]),
    encryptedKey: new Rc4(hmac(key, proof)).apply(sessionKey),
  });
  if (serverTime) hmac(sessionKey, handshake.negotiate, handshake.challenge, message).copy(message, MIC_OFFSET);
  return { message, sealing: new Sealing(sessionKey) };
}

/** NTOWFv2. */
export async function responseKey(credentials: Credentials): Promise<Buffer> {
  const { user, domain } = splitUser(credentials.user);
  // Windows maps one character to one, so ß stays ß.
  const upper = user.replace(/./gu, (letter) => (letter.toUpperCase().length === 1 ? letter.toUpperCase() : letter));
  return hmac(Buffer.from(await md4(utf16(credentials.password)), 'hex'), utf16(upper + domain));
}

/** Both streams run on for the connection's life, so every message must pass through here, in order. */
export class Sealing {
  private readonly sending: Direction;
  private readonly receiving: Direction;

  constructor(sessionKey: Buffer) {
    this.sending = new Direction(sessionKey, 'client-to-server');
    this.receiving = new Direction(sessionKey, 'server-to-client');
  }

  seal(plaintext: Buffer): Sealed {
    const ciphertext = this.sending.cipher.apply(plaintext);
    return { ciphertext, signature: this.sending.sign(plaintext) };
  }

  unseal({ signature, ciphertext }: Sealed): Buffer {
    const plaintext = this.receiving.cipher.apply(ciphertext);
    const expected = this.receiving.sign(plaintext);
    if (signature.length !== expected.length || !timingSafeEqual(signature, expected)) {
      throw malformed('its signature does not match');
    }
    return plaintext;
  }
}

class Direction {
  readonly cipher: Rc4;
  private readonly signingKey: Buffer;
  private sequence = 0;

  constructor(sessionKey: Buffer, name: string) {
    const derive = (use: string): Buffer =>
      createHash('md5').update(sessionKey).update(`session key to ${name} ${use} key magic constant\0`).digest();
    this.cipher = new Rc4(derive('sealing'));
    this.signingKey = derive('signing');
  }

  sign(plaintext: Buffer): Buffer {
    const sequence = uint32(this.sequence++);
    const checksum = this.cipher.apply(hmac(this.signingKey, sequence, plaintext).subarray(0, 8));
    return Buffer.concat([uint32(1), checksum, sequence]);
  }
}

function splitUser(name: string): { domain: string; user: string } {
  const slash = name.indexOf('\\');
  const domain = name.slice(0, Math.max(0, slash));
  return { domain: domain === '.' ? '' : domain, user: name.slice(slash + 1) };
}

function freshChoices(): Choices {
  const time = Buffer.alloc(8);
  time.writeBigUInt64LE(BigInt(Date.now()) * 10_000n + FILETIME_OF_1970);
  return { nonce: randomBytes(8), sessionKey: randomBytes(16), time };
}

function hmac(key: Buffer, ...parts: Buffer[]): Buffer {
  return parts.reduce((mac, part) => mac.update(part), createHmac('md5', key)).digest();
}
