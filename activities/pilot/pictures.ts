import { readFileSync } from 'node:fs';
import { storePicture } from '../../blackbox/segments.js';
import type { StepOutcome } from '../../domain/job/outcome.js';
import type { Picture } from '../../domain/pilot/records.js';
import { applyView, frameId, parseFrameId, type Frame } from '../../domain/screen/frame.js';

// A photograph as wallpaper would otherwise fill a segment in a few turns.
const LARGEST_PNG = 400_000;

export function frameOf({ data }: StepOutcome): Frame | undefined {
  return typeof data?.frame_id === 'string' ? (data as unknown as Frame) : undefined;
}

/** A frame as the model is shown it. The API would refuse a large one or shrink it unseen, and clicks would then miss. */
export async function pictureOf(folder: string, frame: Frame, max_width: number): Promise<Picture> {
  // At the widest setting, this height keeps an image within the API's 4,784 tokens.
  const { size } = applyView(frame, { max_width, max_height: max_width * 0.8 });
  let bytes: Buffer = readFileSync(frame.saved_to);
  let format: 'png' | 'jpeg' = 'png';
  if (size.width !== frame.width || size.height !== frame.height || bytes.length > LARGEST_PNG) {
    const { default: sharp } = await import('sharp');
    const scaled = sharp(bytes).resize({ ...size, fit: 'fill' });
    bytes = await scaled.clone().png().toBuffer();
    if (bytes.length > LARGEST_PNG) [bytes, format] = [await scaled.jpeg({ quality: 85 }).toBuffer(), 'jpeg'];
  }
  const frame_id = frameId({ ...parseFrameId(frame.frame_id), size }, frame.sha256);
  return { path: storePicture(folder, bytes, format), ...size, bytes: bytes.length, frame_id };
}
