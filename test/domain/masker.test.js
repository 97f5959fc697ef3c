import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Masker } from '../../dist/domain/text/masker.js';

test('however output is cut, the result is that of masking it whole, and holds no secret', () => {
  const letters = (limits) => fc.string({ unit: fc.constantFrom('x', 'y', 'é'), ...limits });
  const property = fc.property(
    fc.array(letters({ minLength: 2, maxLength: 5 }), { minLength: 1, maxLength: 3 }),
    letters({ maxLength: 40 }),
    fc.array(fc.nat(6), { maxLength: 20 }),
    (secrets, text, sizes) => {
      const masker = new Masker(secrets.map((secret, index) => [`S${index}`, secret]));
      const whole = Buffer.from(text);
      let [read, available, stored] = [0, 0, Buffer.alloc(0)];
      for (const size of [...sizes, undefined]) {
        available = size === undefined ? whole.length : available + size;
        const { bytes, consumed } = masker.chunk(
          whole.subarray(read, available),
          size === undefined ? 'complete' : 'open',
        );
        [read, stored] = [read + consumed, Buffer.concat([stored, bytes])];
      }
      expect(stored.toString()).toBe(masker.text(text));
      for (const secret of secrets) expect(stored.includes(secret)).toBe(false);
    },
  );
  fc.assert(property, { seed: 2, numRuns: 1000 });
});

test('common encodings are masked too', () => {
  const secret = 'p@ss "wörd"/123';
  const masker = new Masker([['P', secret]]);
  expect(masker.text(`${JSON.stringify(secret)} ${encodeURIComponent(secret)}`)).toBe('"[secret P]" [secret P]');
  expect(masker.text(Buffer.from(`${secret}\n`).toString('base64'))).toMatch(/^\[secret P\].{0,4}$/);
  expect(masker.chunk(Buffer.from(secret, 'utf16le'), 'complete').bytes.toString()).toBe('[secret P]');
});

test('the start of a secret is kept when output ends there by itself, and masked when it was cut off', () => {
  const masker = new Masker([['P', 'hunter22']]);
  const ends = ['open', 'complete', 'cut'].map((ending) =>
    masker.chunk(Buffer.from('a hunter'), ending).bytes.toString(),
  );
  expect(ends).toEqual(['a ', 'a hunter', 'a [secret P]']);
});

test('base64 is masked at every alignment and wherever its lines or its chunks break', () => {
  const property = fc.property(
    fc.string({ unit: 'grapheme-ascii', minLength: 12, maxLength: 120 }).filter((secret) => secret.trim() !== ''),
    fc.nat({ max: 80 }),
    fc.constantFrom(64, 76),
    (secret, before, width) => {
      const masker = new Masker([['P', secret]]);
      const encoded = Buffer.concat([Buffer.alloc(before, 0xff), Buffer.from(secret)]).toString('base64');
      const lines = encoded.match(new RegExp(`.{1,${width}}`, 'g')).map((line) => `${line}\r\n`);
      let [held, stored] = ['', ''];
      for (const line of [...lines.flatMap((each) => [each, '']), undefined]) {
        const input = Buffer.from(held + (line ?? ''));
        const { bytes, consumed } = masker.chunk(input, line === undefined ? 'complete' : 'open');
        [held, stored] = [input.subarray(consumed).toString(), stored + bytes];
      }
      expect(stored.replaceAll('\r\n', '')).toMatch(/^\/*.?\[secret P\].?=*$/);
    },
  );
  fc.assert(property, { seed: 3, numRuns: 300 });
});
