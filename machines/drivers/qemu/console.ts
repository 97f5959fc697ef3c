// The screen, keyboard, pointer and serial port of a QEMU machine, all through QMP.
import { randomUUID } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CheckrideError, isKind } from '../../../domain/errors.js';
import { BUTTONS } from '../../../domain/screen/actions.js';
import { pollUntil } from '../../../host/waiting.js';
import type { Driver, Keyboard, Pointer, Screen } from '../../driver.js';
import { notRunning } from '../console-rules.js';
import { SERIAL_LOG } from './arguments.js';
import { bootCounter } from './boots.js';
import type { QemuMachine } from './machine.js';

type Ask = <Result>(command: string, args?: object) => Promise<Result>;

/** The PS/2 keyboard's queue, in bytes. QEMU drops what does not fit, and says nothing. */
const QUEUE_BYTES = 16;
/** A guest that never rests gets this long to hand each queueful on to its programs. */
const BUSY_GUEST_MS = 20;
const AXIS_STEPS = 32_768;
const TABLET_MS = 5000;

export function qemuConsole(machine: QemuMachine): Pick<Driver, 'screen' | 'keyboard' | 'pointer' | 'serial'> {
  const { process, context } = machine;
  const ask: Ask = <Result>(command: string, args?: object) =>
    process.qmp.call<Result>(command, args).catch((error: unknown) => {
      throw isKind(error, 'unreachable') && !process.current() ? notRunning(context.name, 'off') : error;
    });
  return {
    screen: screenOf(machine, ask),
    keyboard: keyboardOf(machine, ask),
    pointer: pointerOf(machine, ask),
    serial: { log: () => Promise.resolve({ path: join(context.folder, SERIAL_LOG), generation: '' }) },
  };
}

function screenOf(machine: QemuMachine, ask: Ask): Screen {
  const { context } = machine;
  const countBoots = bootCounter(machine);
  return {
    async capture(display) {
      if (display !== 0) throw new CheckrideError('input', `${context.name} has only display 0.`);
      const filename = `screen-${randomUUID()}.ppm`;
      try {
        await ask('screendump', { filename });
        const file = readFileSync(join(context.folder, filename));
        const [header = '', width, height] = /^P6\n(\d+) (\d+)\n255\n/.exec(file.toString('latin1', 0, 32)) ?? [];
        return header ? { width: Number(width), height: Number(height), rgb: file.subarray(header.length) } : undefined;
      } finally {
        rmSync(join(context.folder, filename), { force: true });
      }
    },
    bootMark: () => Promise.resolve(String(countBoots())),
  };
}

function keyboardOf({ context }: QemuMachine, ask: Ask): Keyboard {
  const monitor = (line: string): Promise<string> => ask('human-monitor-command', { 'command-line': line });
  let last = { sentAt: 0, takenAt: 0 };
  return {
    capacity: QUEUE_BYTES,
    async isReady() {
      // Bit 0 of the controller's status says that a byte waits for the guest. Reading the status changes nothing.
      if (Number(/= (0x[\da-f]+)/.exec(await monitor('i /b 0x64'))?.[1]) & 1) return false;
      last.takenAt ||= performance.now();
      // The guest's kernel has the keys, but its own queues are short too. Once it halts, its programs have read them.
      // One that was slow to take them is short of processor time, and gets longer.
      const patience = BUSY_GUEST_MS + 2 * Math.min(100, last.takenAt - last.sentAt);
      return performance.now() - last.takenAt > patience || !(await monitor('info registers -a')).includes('HLT=0');
    },
    async send(events) {
      const sent = events.map(({ key, down }) => ({
        type: 'key',
        data: { down, key: { type: 'number', data: key > 0xff ? 0x80 | (key & 0x7f) : key } },
      }));
      await ask('input-send-event', { events: sent }).catch((error: unknown) => {
        throw isKind(error, 'machine') && /VM not running/.test(error.message)
          ? notRunning(context.name, 'paused')
          : error;
      });
      last = { sentAt: performance.now(), takenAt: 0 };
    },
  };
}

function pointerOf({ context }: QemuMachine, ask: Ask): Pointer {
  const send = (events: object[]): Promise<void> => ask('input-send-event', { events });
  const button = (name: string, down: boolean): object => ({ type: 'btn', data: { button: name, down } });
  const axis = (name: string, at: number, length: number): object => ({
    type: 'abs',
    data: { axis: name, value: Math.floor(((at + 0.5) * AXIS_STEPS) / length) },
  });
  return {
    async requireAbsolute() {
      const isAbsolute = async (): Promise<boolean> =>
        (await ask<{ current: boolean; absolute: boolean }[]>('query-mice')).some((m) => m.current && m.absolute);
      if (await pollUntil(isAbsolute, { forMs: TABLET_MS })) return;
      throw new CheckrideError(
        'machine',
        `${context.name} has no absolute pointer: nothing in the guest reads its USB tablet. ` +
          'Start its desktop, give it a USB HID driver, or use keys.',
      );
    },
    async send({ x, y, screen, buttons, wheel }) {
      const held = BUTTONS.map((name) => button(name, buttons.includes(name)));
      await send([axis('x', x, screen.width), axis('y', y, screen.height), ...held]);
      if (!wheel) return;
      await send([button(`wheel-${wheel}`, true)]);
      await send([button(`wheel-${wheel}`, false)]);
    },
  };
}
