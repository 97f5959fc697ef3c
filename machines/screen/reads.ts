// Screenshots and serial output for callers that hold no lease, and so have no black box.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { ReadInput, ReadOutput } from '../../domain/reads.js';
import { listIfPresent, replaceFile } from '../../host/files.js';
import type { Machine } from '../machine.js';
import { Eyes, frameOf } from './eyes.js';
import { readSerial, serialLog } from './serial.js';

const KEPT_SCREENSHOTS = 500;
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
  const folder = join(machine.folder, 'screenshots');
  const file = join(folder, `${shot.sha256}.png`);
  replaceFile(file, shot.png, { sync: false });
  prune(folder);
  return { frame: frameOf(shot, file), labels };
}

export async function readSerialOutput(machine: Machine, cursor?: number): Promise<ReadOutput<'serial'>> {
  const { path, bootStart } = await serialLog(machine);
  const { bytes, start, size } = readSerial(path, cursor ?? bootStart, SERIAL_BYTES);
  return { base64: bytes.toString('base64'), start, size, path };
}

function prune(folder: string): void {
  const names = listIfPresent(folder);
  if (names.length <= KEPT_SCREENSHOTS * 1.2) return;
  const files = names.map((name) => ({ path: join(folder, name), at: statSync(join(folder, name)).mtimeMs }));
  for (const { path } of files.sort((a, b) => b.at - a.at).slice(KEPT_SCREENSHOTS)) rmSync(path, { force: true });
}
