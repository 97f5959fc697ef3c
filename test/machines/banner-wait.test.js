import { expect, test } from 'vitest';
import { BannerWait } from '../../dist/machines/shells/ssh/banner-wait.js';

function waitAfter(failures, tookMs, wait = new BannerWait()) {
  for (let count = 0; count < failures; count++) wait.failed(tookMs(wait));
  return wait;
}
const silence = (wait) => wait.ms + 100;
const refusal = () => 5;

test('a guest that stays silent is waited for ever longer, up to two minutes', () => {
  expect([0, 1, 7, 50].map((failures) => Math.round(waitAfter(failures, silence).ms / 1000))).toEqual([2, 3, 34, 120]);
});

test('refusals raise the wait to 20 s at most, and never lower it', () => {
  expect(waitAfter(50, refusal).ms).toBe(20_000);
  expect(waitAfter(1, refusal, waitAfter(50, silence)).ms).toBe(120_000);
});

test('a connection brings the wait back to its least', () => {
  const wait = waitAfter(50, silence, new BannerWait(45_000));
  wait.connected();
  expect(wait.ms).toBe(45_000);
});
