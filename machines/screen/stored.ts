import { readFileSync } from 'node:fs';
import type { HostEnvironment } from '../../domain/machine/machine.js';
import type { Label } from '../../domain/screen/text-match.js';
import { sha256 } from '../../host/primitives/files.js';
import { decode, encodePng, type Picture } from './picture.js';
import { TextReader } from './reader.js';
import { keepScreenshot } from './screenshots.js';

/** The text in a picture on disk, with no machine and no worker. `folder` is for passing files. */
export async function readStoredText(file: string, environment: HostEnvironment, folder: string): Promise<Label[]> {
  const { data, ...size } = await decode(readFileSync(file), file);
  const reader = new TextReader(folder);
  return reader.read({ ...size, rgb: data }, environment).finally(() => reader.close());
}

export async function storePicture(picture: Picture, folder: string): Promise<string> {
  const png = await encodePng(picture);
  return keepScreenshot(folder, sha256(png), png);
}
