import { randomBytes } from 'node:crypto';
import { statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cutOf, LONGEST_VIDEO_MS } from '../../dist/blackbox/video/cut.js';
import { FramePlayer } from '../../dist/blackbox/video/frame-player.js';
import { videoStem } from '../../dist/blackbox/video/frame-log.js';
import { FrameLogWriter } from '../../dist/blackbox/video/frame-log-writer.js';
import { newHome, solid } from './boxes.js';

async function film(folder, pictures) {
  const frameLog = new FrameLogWriter(join(folder, 'video/vm.reel'));
  const stored = [];
  for (const picture of pictures) if (await frameLog.add(Date.now(), picture)) stored.push(picture);
  await frameLog.close();
  return stored;
}

test('a frame log gives back every picture exactly, in any order, across modes, dark screens and writers', async () => {
  const dab = fc.record({ at: fc.nat(), length: fc.nat(400), colour: fc.nat(255) });
  const change = fc.oneof({ weight: 6, arbitrary: fc.array(dab, { maxLength: 3 }) }, fc.constantFrom('dark', 'mode'));
  const check = async (sessions) => {
    const { cwd } = newHome();
    let picture = solid([9, 9, 9], 33, 21);
    const next = (what) => {
      if (what === 'dark') return undefined;
      if (what === 'mode') return (picture = solid([1, 2, 3], picture.height, picture.width));
      const rgb = Buffer.from(picture.rgb);
      for (const { at, length, colour } of what)
        rgb.fill(colour, at % rgb.length, Math.min(rgb.length, (at % rgb.length) + length));
      return (picture = { ...picture, rgb });
    };
    const stored = [];
    for (const changes of sessions) stored.push(...(await film(cwd, changes.map(next))));
    const framePlayer = new FramePlayer(cwd, 'vm');
    expect(framePlayer.stills).toHaveLength(stored.length);
    for (const index of [...stored.keys(), ...[...stored.keys()].reverse()])
      expect((await framePlayer.show(index))?.rgb.toString('hex')).toBe(stored[index]?.rgb.toString('hex'));
  };
  const sessions = fc.array(fc.array(change, { minLength: 1, maxLength: 6 }), { minLength: 1, maxLength: 2 });
  await fc.assert(fc.asyncProperty(sessions, check), { seed: 7, numRuns: 15 });
});

test('a record torn by a crash is dropped, and the frame log goes on', async () => {
  const { cwd } = newHome();
  await film(cwd, [solid([1, 1, 1]), solid([2, 2, 2])]);
  const file = join(cwd, 'video/vm.reel');
  truncateSync(file, statSync(file).size - 5);
  await film(cwd, [solid([3, 3, 3])]);
  const framePlayer = new FramePlayer(cwd, 'vm');
  expect([(await framePlayer.show(0)).rgb[0], (await framePlayer.show(1)).rgb[0], framePlayer.stills.length]).toEqual([
    1, 3, 2,
  ]);
});

test('a photograph is stored once and small, and two far-apart changes on it cost only themselves', async () => {
  const { cwd } = newHome();
  const photo = { width: 640, height: 480, rgb: randomBytes(640 * 480 * 3) };
  await film(cwd, [
    photo,
    {
      ...photo,
      rgb: Buffer.from(photo.rgb)
        .fill(0, 0, 30)
        .fill(0, photo.rgb.length - 30),
    },
  ]);
  const [first, second] = new FramePlayer(cwd, 'vm').stills;
  expect(first.bytes).toBeLessThan(photo.rgb.length / 3);
  expect(second.bytes).toBeLessThan(8000);
});

const still = (at, changed = 10_000) => ({ at, width: 100, height: 100, changed });
const step = (start, path) => ({ start, path, op: `${path}-1`, title: path, seq: start });

test('an hour of waiting takes a second, action keeps its pace, and every step has a chapter', () => {
  const hour = 3_600_000;
  const cut = cutOf(
    [still(1), still(301), still(hour), still(hour + 400)],
    [step(0, '1'), step(hour + 410, '2'), step(hour + 411, '3')],
  );
  expect(cut.shots.map(({ ms }) => ms)).toEqual([0, 301, 1301, 1701]);
  expect(cut.chapters.map(({ start_ms, end_ms }) => end_ms - start_ms)).toEqual([2401, 700, 1500]);
  expect(cut.marks).toContainEqual({ ms: 1301, at: hour });
});

test('a screen that moves all night still makes a short video, which ends on its last picture', () => {
  const stills = Array.from({ length: 50_000 }, (_, index) => still(index * 800));
  const { duration_ms, shots } = cutOf(stills, [step(0, '1')]);
  expect(duration_ms).toBeLessThan(LONGEST_VIDEO_MS + 100);
  expect(shots.length).toBeLessThan(7600);
  expect(shots.at(-1).still).toBe(49_999);
});

test('any name of a machine gives a file of its own inside the black box', () => {
  const stems = ['app', 'App', '../app', 'a/b', 'a_b', 'nul', '..'].map((name) => videoStem(name).toLowerCase());
  expect(new Set(stems).size).toBe(stems.length);
  for (const stem of stems) expect(stem).toMatch(/^video\/[\w-]+$/);
});
