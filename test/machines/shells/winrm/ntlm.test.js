// The values are those of MS-NLMP 4.2.4.
import { describe, expect, test } from 'vitest';
import { answerChallenge, responseKey } from '../../../../dist/machines/shells/winrm/ntlm.js';
import { utf16, writeNegotiate } from '../../../../dist/machines/shells/winrm/ntlm-messages.js';
import { Rc4 } from '../../../../dist/machines/shells/winrm/rc4.js';
import { challengeOf, fieldOf } from './challenge.js';

const credentials = { user: 'Domain\\User', password: 'Password' };
const choices = { nonce: Buffer.alloc(8, 0xaa), sessionKey: Buffer.alloc(16, 0x55), time: Buffer.alloc(8) };
const answer = (challenge = challengeOf()) =>
  answerChallenge(credentials, { negotiate: writeNegotiate(), challenge }, choices);

describe('the vectors of MS-NLMP', () => {
  test('NTOWFv2', async () => {
    expect((await responseKey(credentials)).toString('hex')).toBe('0c868a403bfd7a93a3001ef22ef02e3f');
  });

  test('the responses and the exchanged key', async () => {
    const { message } = await answer();
    expect(fieldOf(message, 0).toString('hex')).toBe('86c35097ac9cec102554764a57cccc19aaaaaaaaaaaaaaaa');
    expect(fieldOf(message, 1).toString('hex', 0, 16)).toBe('68cd0ab851e51c96aabc927bebef6a1c');
    expect(fieldOf(message, 5).toString('hex')).toBe('c5dad2544fc9799094ce1ce90bc9d03e');
  });

  test('a sealed message', async () => {
    const { signature, ciphertext } = (await answer()).sealing.seal(utf16('Plaintext'));
    expect(ciphertext.toString('hex')).toBe('54e50165bf1936dc996020c1811b0f06fb5f');
    expect(signature.toString('hex')).toBe('010000007fb38ec5c55d497600000000');
  });
});

test('RC4 goes on from where it stopped', () => {
  const cipher = new Rc4(Buffer.from('Key'));
  const pieces = ['Plain', 'text'].map((piece) => cipher.apply(Buffer.from(piece)).toString('hex'));
  expect(pieces.join('')).toBe('bbf316e8d940af0ad3');
});

test('a user name is upper-cased one character for one', async () => {
  const [sharp, upper, double] = await Promise.all(
    ['straße', 'STRAßE', 'STRASSE'].map((user) => responseKey({ user, password: 'x' })),
  );
  expect(sharp).toEqual(upper);
  expect(sharp).not.toEqual(double);
});

test('a server that will not seal is refused', async () => {
  await expect(answer(challengeOf(0xe28a8233 - 0x20))).rejects.toMatchObject({ reason: 'method' });
});

test('a message that the server did not seal is refused', async () => {
  const { sealing } = await answer();
  expect(() => sealing.unseal(sealing.seal(Buffer.from('reflected')))).toThrow('signature does not match');
});
