// QEMU, started and reached as on Windows.
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { clicksOnThePixel, typesAtConsole } from '../screen/contract.js';
import { qemuScreen } from '../screen/guests.js';
import { driverContract } from './driver-contract.js';
import { contractMachine } from './qemu-machines.js';
import { socketsIn } from './traces.js';

describe('the driver contract', () => driverContract(() => contractMachine('tcp')));

describe('the screen', () => {
  let screen;
  beforeAll(async () => {
    vi.stubEnv('CHECKRIDE_QEMU_SOCKETS', 'tcp');
    screen = await qemuScreen();
    await screen.fly({ wait: { text: 'vagrant@practice' } });
  });
  afterAll(() => screen?.close());

  test('is read with no Unix socket', () => expect(socketsIn(screen.project.home)).toEqual([]));
  typesAtConsole(() => screen, { busy: false });

  describe('of a desktop', () => {
    beforeAll(() => screen.showPad());
    clicksOnThePixel(() => screen);
  });
});
