import { uint32, utf16, writePairs } from '../../../../dist/machines/shells/winrm/ntlm-messages.js';

/** The challenge of MS-NLMP 4.2.4. */
export function challengeOf(flags = 0xe28a8233) {
  const pairs = writePairs(
    new Map([
      [2, utf16('Domain')],
      [1, utf16('Server')],
    ]),
  );
  const [nonce, none] = [Buffer.from('0123456789abcdef', 'hex'), Buffer.alloc(8)];
  const place = [uint32(pairs.length * 0x10001), uint32(56)];
  return Buffer.concat([Buffer.from('NTLMSSP\0'), uint32(2), none, uint32(flags), nonce, none, ...place, none, pairs]);
}

/** The nth payload of an AUTHENTICATE message. */
export function fieldOf(message, index) {
  const start = message.readUInt32LE(16 + index * 8);
  return message.subarray(start, start + message.readUInt16LE(12 + index * 8));
}
