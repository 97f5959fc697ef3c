import { afterAll, beforeAll, describe } from 'vitest';
import { clicksOnThePixel, survivesAKill, typesAtConsole, typesInLayout } from './contract.js';
import { qemuScreen } from './guests.js';

let screen;
beforeAll(async () => {
  screen = await qemuScreen();
  await screen.fly({ wait: { text: 'vagrant@practice' } });
});
afterAll(() => screen?.close());

describe('at the console', () => typesAtConsole(() => screen, { busy: true }));

describe('on a desktop', () => {
  beforeAll(() => screen.showPad());
  clicksOnThePixel(() => screen);
  typesInLayout(() => screen, 'de', 400);
  survivesAKill(() => screen);
});
