// All that the watchdog is given of a machine. It has no way to change one.
import type { MachineReport } from '../domain/machine/machine.js';
import { hasScreen } from '../domain/providers/index.js';
import { wholeOf } from '../domain/screen/frame.js';
import type { Label } from '../domain/screen/text-match.js';
import type { Machine } from './machine.js';
import { DisplayView, type Shot } from './screen/display-view.js';
import { Feed } from './screen/feed.js';
import type { Picture } from './screen/picture.js';
import { readSerial, serialLog } from './screen/serial.js';

export interface Observer {
  state(): Promise<MachineReport['state']>;
  /** A picture at most `maxAgeMs` old. `undefined` while the display has no mode. */
  look(maxAgeMs: number): Promise<Picture | undefined>;
  read(picture: Picture): Promise<Label[]>;
  shoot(picture: Picture): Promise<Shot>;
  /** The end of what this boot wrote to the serial port, and the size of the whole log. */
  serial(): Promise<{ tail: string; size: number }>;
}

// A panic's message comes before its call trace.
const SERIAL_TAIL = 16 * 1024;

/** `undefined` for a machine that has no screen. */
export function observerOf(machine: Machine): Observer | undefined {
  if (!hasScreen(machine.spec)) return undefined;
  return Object.freeze<Observer>({
    state: () => machine.state(),
    look: (maxAgeMs) => Feed.of(machine).recent(machine, maxAgeMs),
    read: (picture) => machine.read(picture, wholeOf(picture)),
    shoot: (picture) => new DisplayView(machine).shoot(picture),
    async serial() {
      const { path, bootStart, end } = await serialLog(machine);
      return {
        tail: readSerial(path, Math.max(bootStart, end - SERIAL_TAIL), SERIAL_TAIL).bytes.toString(),
        size: end,
      };
    },
  });
}
