import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { hexDump } from '../../dist/domain/machine/debug.js';
import { readPacket } from '../../dist/machines/debug/packets.js';
import { analyseSound } from '../../dist/machines/debug/sound.js';

const folder = mkdtempSync(join(tmpdir(), 'checkride-debug-'));
afterAll(() => rmSync(folder, { recursive: true }));

function wav(rate, samples) {
  const header = Buffer.alloc(44);
  header.writeUInt32LE(rate, 24);
  writeFileSync(join(folder, 'sound.wav'), Buffer.concat([header, Buffer.from(Int16Array.from(samples).buffer)]));
  return join(folder, 'sound.wav');
}

it('measures a tone at half of full scale, and the pause in it, though that rests off zero', async () => {
  const tone = Array.from({ length: 8000 }, (_, at) => 16_384 * Math.sin((at * Math.PI) / 4));
  expect((await analyseSound(wav(8000, tone))).sound).toMatchObject({ peak_dbfs: -6, rms_dbfs: -9, silences: [] });
  const { sound } = await analyseSound(wav(8000, [...tone, ...Array(4000).fill(900), ...tone]));
  expect(sound).toMatchObject({ played_seconds: 2.5, silent: false, silences: [{ from: 1, to: 1.5 }] });
  expect((await analyseSound(wav(8000, []))).sound).toMatchObject({ played_seconds: 0, silent: true, peak_dbfs: null });
});

it('reads any frame that a guest can send, and keeps what it says printable', () => {
  const starts = ['0800450000000000000000' + '11', '86dd00000000000011', '86dd00000000000006', '0806'];
  const frame = fc
    .tuple(fc.constantFrom(...starts), fc.uint8Array({ maxLength: 120, size: 'max' }))
    .map(([start, rest]) => Buffer.concat([Buffer.alloc(12), Buffer.from(start, 'hex'), rest]));
  fc.assert(
    fc.property(frame, (bytes) => void expect(Object.values(readPacket(bytes)).join(' ')).toMatch(/^[ -~]+$/)),
    { seed: 6, numRuns: 500 },
  );
});

it('dumps bytes under their addresses', () => {
  expect(hexDump(0xffff0n, Buffer.from('0123456789abcdef\n!')).split('\n')).toEqual([
    '000ffff0  30 31 32 33 34 35 36 37 38 39 61 62 63 64 65 66  0123456789abcdef',
    `00100000  ${'0a 21'.padEnd(47)}  .!`,
  ]);
});
