// Screenshots and serial output for callers that hold no lease, and so have no black box.
import type { ReadInput, ReadOutput } from '../../domain/machine/reads.js';
import type { Machine } from '../machine.js';
import { DisplayView, frameOf } from './display-view.js';
import { keepScreenshot } from './screenshots.js';
import { readSerial, serialLog } from './serial.js';

const SERIAL_BYTES = 16 * 1024;

export async function readScreenshot(
  machine: Machine,
  input: ReadInput<'screenshot'>,
): Promise<ReadOutput<'screenshot'>> {
  const displayView = new DisplayView(machine, input.view);
  const picture = await displayView.look();
  if (!picture) return {};
  const [shot, labels] = await Promise.all([
    displayView.shoot(picture, input.view),
    input.read ? displayView.read(picture) : undefined,
  ]);
  const file = keepScreenshot(machine.folder, shot.sha256, shot.png);
  return { frame: frameOf(shot, file), labels };
}

export async function readSerialOutput(machine: Machine, cursor?: number): Promise<ReadOutput<'serial'>> {
  const { path, bootStart } = await serialLog(machine);
  const { bytes, start, size } = readSerial(path, cursor ?? bootStart, SERIAL_BYTES);
  return { base64: bytes.toString('base64'), start, size, path };
}
