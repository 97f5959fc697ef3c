// A frame log as a WebM, with a map from its time to the job's. Both are derived, and are made again when missing or stale.
import { randomUUID } from 'node:crypto';
import { chmodSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { hostFault } from '../../domain/errors.js';
import type { HostEnvironment } from '../../domain/machine/machine.js';
import { stepLabel } from '../../domain/plan/step-path.js';
import type { Size } from '../../domain/screen/frame.js';
import { readJson, replaceFile, sha256OfFile, sizeOf, syncFile } from '../../host/primitives/files.js';
import { removeAbandoned } from '../abandoned.js';
import { readRange } from '../output.js';
import { cutOf, type Cut } from './cut.js';
import { encodeWebm, metadataOf, type Encoding } from './ffmpeg.js';
import { videoStem, type Still } from './frame-log.js';
import { FramePlayer } from './frame-player.js';
import type { StepSpan } from './steps.js';

const count = z.int().min(0);
const mapSchema = z.object({
  v: z.literal(1),
  machine: z.string(),
  sha256: z.string(),
  bytes: count,
  width: count,
  height: count,
  duration_ms: count,
  /** What it was made from. */
  source: z.object({ reel_bytes: count, steps: count }),
  chapters: z.array(
    z.object({ op: z.string(), path: z.string(), title: z.string(), seq: count, start_ms: count, end_ms: count }),
  ),
  marks: z.array(z.object({ ms: count, at: z.iso.datetime() })),
});

export type VideoMap = z.infer<typeof mapSchema>;
export type Video = VideoMap & { file: string };

export interface VideoSource extends Pick<Encoding, 'background' | 'signal'> {
  folder: string;
  machine: string;
  title: string;
  steps: StepSpan[];
  environment: HostEnvironment;
}

const LARGEST: Size = { width: 1920, height: 1200 };
const DARK = { width: 16, height: 16, rgb: Buffer.alloc(16 * 16 * 3) };
const WEBM_MAGIC = '1a45dfa3';
const ABANDONED_MS = 2 * 3_600_000;

/** `undefined` if the frame log holds no picture. Throws if ffmpeg is missing or fails. */
export async function ensureVideo(videoSource: VideoSource): Promise<Video | undefined> {
  const { folder, machine, steps, environment } = videoSource;
  const framePlayer = new FramePlayer(folder, machine);
  const { stills } = framePlayer;
  if (!stills.some(({ width }) => width > 0)) return undefined;
  const stem = join(folder, videoStem(machine));
  const file = `${stem}.webm`;
  const source = { reel_bytes: stills.at(-1)?.end ?? 0, steps: steps.length };
  const known = readVideoMap(folder, machine);
  const isCurrent = known?.source.reel_bytes === source.reel_bytes && known.source.steps === source.steps;
  if (isCurrent && known.sha256 === (await sha256OfFile(file).catch(() => ''))) return { ...known, file };

  const cut = cutOf(stills, steps);
  const size = canvasOf(stills);
  const [out, metadata] = [`${stem}.${randomUUID()}.tmp`, `${stem}.${randomUUID()}.tmp`];
  removeAbandoned(join(folder, 'video'), ABANDONED_MS, '.tmp');
  try {
    const titled = cut.chapters.map((chapter) => ({
      ...chapter,
      title: `${stepLabel(chapter.path)}: ${chapter.title}`,
    }));
    writeFileSync(metadata, metadataOf(videoSource.title, titled));
    await encodeWebm(environment, { ...videoSource, size, frames: framesOf(framePlayer, cut), metadata, out });
    const bytes = sizeOf(out);
    if (bytes === 0 || readRange(out, '', 0, 4).toString('hex') !== WEBM_MAGIC)
      throw hostFault('ffmpeg wrote no video. Run: checkride doctor');
    const { duration_ms, chapters } = cut;
    const marks = cut.marks.map(({ ms, at }) => ({ ms, at: new Date(at).toISOString() }));
    const sha256 = await sha256OfFile(out);
    const map: VideoMap = { v: 1, machine, sha256, bytes, ...size, duration_ms, source, chapters, marks };
    chmodSync(out, 0o600);
    await syncFile(out);
    // In this order, no crash leaves a video beside another's map.
    rmSync(file, { force: true });
    replaceFile(`${stem}.json`, JSON.stringify(map), { sync: false });
    renameSync(out, file);
    return { ...map, file };
  } finally {
    for (const temporary of [out, metadata]) rmSync(temporary, { force: true });
  }
}

export function readVideoMap(folder: string, machine: string): VideoMap | undefined {
  try {
    return mapSchema.parse(readJson(join(folder, `${videoStem(machine)}.json`)));
  } catch {
    return undefined;
  }
}

async function* framesOf(framePlayer: FramePlayer, { shots, duration_ms }: Cut): Encoding['frames'] {
  // A video ends with its last frame, so the last picture comes once more.
  for (const { still, ms } of [...shots, { still: shots.at(-1)?.still ?? -1, ms: duration_ms }])
    yield { ms, picture: (await framePlayer.show(still)) ?? DARK };
}

/** Large enough for every resolution that the screen had. */
function canvasOf(stills: Still[]): Size {
  const width = stills.reduce((most, still) => Math.max(most, still.width), 2);
  const height = stills.reduce((most, still) => Math.max(most, still.height), 2);
  const scale = Math.min(1, LARGEST.width / width, LARGEST.height / height);
  const even = (length: number): number => 2 * Math.ceil((length * scale) / 2);
  return { width: even(width), height: even(height) };
}
