// Screenshots and serial output for callers that hold no lease, and so have no black box.
import type { ReadInput, ReadOutput } from '../../domain/reads.js';
import type { Machine } from '../machine.js';
import { Eyes, frameOf } from './eyes.js';
import { keepScreenshot } from './screenshots.js';
import { readSerial, serialLog } from './serial.js';

const SERIAL_BYTES = 16 * 1024;

export async function readScreenshot(
  machine: Machine,
  input: ReadInput<'screenshot'>,
): Promise<ReadOutput<'screenshot'>> {
  const eyes = new Eyes(machine, input.view);
  const picture = await eyes.look();
  if (!picture) return {};
  const [shot, labels] = await Promise.all([
    eyes.shoot(picture, input.view),
    input.read ? eyes.read(picture) : undefined,
  ]);
  const file = keepScreenshot(machine.folder, shot.sha256, shot.png);
  return { frame: frameOf(shot, file), labels };
}

export async function readSerialOutput(machine: Machine, cursor?: number): Promise<ReadOutput<'serial'>> {
  const { path, bootStart } = await serialLog(machine);
  const { bytes, start, size } = readSerial(path, cursor ?? bootStart, SERIAL_BYTES);
  return { base64: bytes.toString('base64'), start, size, path };
}
