// Pictures out of a job's recording, or one that `record` made.
import { join } from 'node:path';
import { z } from 'zod';
import { cutOf, realTimeOf } from '../../blackbox/video/cut.js';
import { frameOfWebm } from '../../blackbox/video/ffmpeg.js';
import { stillAt } from '../../blackbox/video/frame-log.js';
import { FramePlayer } from '../../blackbox/video/frame-player.js';
import { jobVideoSources } from '../../blackbox/video/job-videos.js';
import { imageOf } from '../../blackbox/video/patch.js';
import { listRecordings, readRecording, videoSourceOf } from '../../blackbox/video/recordings.js';
import { stillOf, wasSeen, type StepSpan } from '../../blackbox/video/steps.js';
import type { VideoSource } from '../../blackbox/video/video.js';
import { badInput } from '../../domain/errors.js';
import { stepLabel } from '../../domain/plan/step-path.js';
import { oneOrMany, text } from '../../domain/schema/fields.js';
import { AccessDenied } from '../../domain/settings/access.js';
import { formatDuration, parseDuration } from '../../domain/text/duration.js';
import { clip, printable } from '../../domain/text/format.js';
import { replaceFile, sha256 } from '../../host/primitives/files.js';
import { refuseIfClosed } from '../access/reach.js';
import type { Call } from '../call.js';
import { resolveMachine } from '../machines/look.js';
import { defineOperation } from '../operation.js';
import { openBox } from './box.js';
import { flawOfOwn } from './record.js';

const MOST_FRAMES = 20;
const moment = z.union([z.number().min(0), text], 'must be a number of seconds, or text.');
const input = z
  .strictObject({
    job_id: text.optional(),
    recording_id: text.optional(),
    vm_name: text.optional().describe("Alone: its latest `record`. With job_id: which of the job's machines"),
    times: oneOrMany(moment).optional().describe('Real time: since the start (90, "1m30s"), or a timestamp of the log'),
    video_times: oneOrMany(moment).optional().describe('Positions in the video, where waiting is squeezed'),
    steps: oneOrMany(moment).optional().describe('Paths or names of steps, such as 3 or "checks.1"'),
    when: z.enum(['before', 'after']).default('after').describe('For steps'),
  })
  .superRefine(({ job_id, recording_id, vm_name, times = [], video_times = [], steps = [] }, context) => {
    const count = times.length + video_times.length + steps.length;
    if (job_id && recording_id) context.addIssue('has job_id and recording_id. Keep one of them.');
    if (!job_id && !recording_id && !vm_name) context.addIssue('needs one of: job_id, recording_id, vm_name.');
    if (count === 0) context.addIssue('needs one of: times, video_times, steps.');
    if (count > MOST_FRAMES) context.addIssue(`asks for ${count} frames, and the limit is ${MOST_FRAMES} a call.`);
  });

interface Source extends VideoSource {
  start: number;
  end: number;
  /** The WebM of the hypervisor's own recorder, which runs in real time. */
  own?: string;
}

interface Extracted {
  asked: string;
  at: string;
  /** For a step that the camera had no time to look at: when the picture was last known to be so. */
  last_seen?: string;
  /** Absent where the machine was off or showed nothing. */
  saved_to?: string;
  width?: number;
  height?: number;
}

export const vmExtractFrames = defineOperation({
  name: 'vm_extract_frames',
  toolset: 'record',
  effect: 'read',
  description: "Pictures from a job's recording or from one that `record` made, at given times or steps.",
  input,
  handle: async ({ times = [], video_times = [], steps = [], when, ...which }, call) => {
    const source = await sourceOf(call, which);
    const framePlayer = new FramePlayer(source.folder, source.machine);
    const wanted: { asked: string; at: number; still?: number; isStale?: boolean }[] = [
      ...times.map((time) => ({ asked: `at ${time}`, at: realTime(source, time) })),
      ...video_times.map((time) => ({ asked: `at ${time} of the video`, at: videoTime(source, framePlayer, time) })),
      ...steps.map((step) => {
        const span = spanOf(source, String(step));
        const at = when === 'before' ? span.start : (span.end ?? source.end);
        return {
          asked: `${when} ${stepLabel(span.path)} (${span.title})`,
          at,
          still: stillOf(framePlayer.stills, span, when),
          isStale: !source.own && !wasSeen(framePlayer.stills, span, when),
        };
      }),
    ];
    const frames: Extracted[] = [];
    for (const { asked, at, isStale, still = Math.max(0, stillAt(framePlayer.stills, at)) } of wanted) {
      const png = await (source.own
        ? frameOfWebm(call.session.environment, source.own, at - source.start)
        : pngOf(framePlayer, still));
      const seen = isStale ? framePlayer.stills[still] : undefined;
      const last_seen = seen && new Date(seen.at).toISOString();
      frames.push({ asked, at: new Date(at).toISOString(), last_seen, ...(png && save(source, png)) });
    }
    return { machine: source.machine, frames };
  },
  format: ({ frames }) =>
    printable(
      frames
        .map(
          ({ asked, saved_to, last_seen }) =>
            `${asked}${last_seen ? `, as last seen at ${last_seen}` : ''}: ${saved_to ?? 'no picture'}`,
        )
        .join('\n'),
    ),
  images: ({ frames }) => frames.flatMap(({ saved_to }) => saved_to ?? []),
});

async function sourceOf(
  call: Call,
  which: { job_id?: string; recording_id?: string; vm_name?: string },
): Promise<Source> {
  const { job_id, recording_id, vm_name } = which;
  const { session } = call;
  if (job_id !== undefined) return jobSource(call, job_id, vm_name);
  const machine = recording_id === undefined ? await resolveMachine(session, vm_name ?? '', 'read') : undefined;
  const recording = machine
    ? listRecordings(session.home).find((each) => each.machine.key === machine.key)
    : readRecording(session.home, recording_id ?? '');
  if (!recording) {
    const missing = machine
      ? `${machine.name} has no recording`
      : `There is no recording "${clip(recording_id ?? '', 60)}"`;
    throw badInput(`${missing}. Make one with "record", or give the job_id of a job.`);
  }
  if (
    (session.grant ?? session.pin) &&
    (await resolveMachine(session, recording.machine.name, 'read')).key !== recording.machine.key
  )
    throw new AccessDenied('forbidden', `Recording ${recording.id} is not of a machine of this project.`);
  refuseIfClosed(session, `Recording ${recording.id}`, [recording.machine]);
  const { started_at, stopped_at } = recording;
  const own = stopped_at && !(await flawOfOwn(call, recording)) ? recording.own?.file : undefined;
  return { ...videoSourceOf(session.home, recording), ...spanBetween(started_at, stopped_at), own };
}

async function jobSource(call: Call, job: string, name: string | undefined): Promise<Source> {
  const { folder, spec, status } = await openBox(call, job);
  const videoSources = jobVideoSources(folder, spec, call.session.environment);
  const [only, ...others] = videoSources.filter(
    ({ machine }) => machine.toLowerCase() === (name ?? machine).toLowerCase(),
  );
  if (only && others.length === 0) return { ...only, ...spanBetween(status.started_at, status.ended_at) };
  const why = spec.plan.record === false ? 'its plan says "record: false"' : 'it has shown no screen for long enough';
  const names = videoSources.map(({ machine }) => machine).join(', ');
  throw badInput(
    names ? `Job ${job} recorded ${names}. Give one of them as vm_name.` : `Job ${job} has no recording: ${why}.`,
  );
}

function spanBetween(start: string | null, end: string | null | undefined): Pick<Source, 'start' | 'end'> {
  return { start: Date.parse(start ?? ''), end: end ? Date.parse(end) : Date.now() };
}

function offsetOf(time: string | number): number | undefined {
  const [, hours = 0, minutes, seconds] = /^(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)$/.exec(String(time)) ?? [];
  if (minutes) return ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  return Number.isFinite(Number(time)) ? Number(time) * 1000 : parseDuration(String(time));
}

function realTime({ start, end }: Source, time: string | number): number {
  const at = /^\d{4}-\d\d-\d\dT/.test(String(time)) ? Date.parse(String(time)) : start + (offsetOf(time) ?? NaN);
  if (at >= start && at <= end) return Math.round(at);
  const span = `The recording begins at ${new Date(start).toISOString()} and lasts ${formatDuration(end - start)}.`;
  const fault = Number.isNaN(at) ? 'is not a time. Write it like 90, "1m30s" or "1:30".' : 'is outside the recording.';
  throw badInput(`"${clip(String(time), 40)}" ${fault} ${span}`);
}

function videoTime(source: Source, { stills }: FramePlayer, time: string | number): number {
  if (source.own) return realTime(source, time);
  const [cut, ms = NaN] = [cutOf(stills, source.steps), offsetOf(time)];
  if (ms >= 0 && ms <= cut.duration_ms) return realTimeOf(cut, stills, ms);
  const length = formatDuration(cut.duration_ms);
  throw badInput(`"${clip(String(time), 40)}" is not a position in the video, which lasts ${length}.`);
}

/** A step that ran more than once counts by its last execution, unless its operation is named. */
function spanOf({ steps }: Source, wanted: string): StepSpan {
  const span =
    steps.findLast(({ path }) => path === wanted) ?? steps.findLast(({ op, title }) => [op, title].includes(wanted));
  if (span) return span;
  const known = clip([...new Set(steps.map(({ path }) => path))].join(', '), 200) || 'none';
  throw badInput(`No step "${clip(wanted, 60)}" ran in this recording. These did: ${known}.`);
}

async function pngOf(framePlayer: FramePlayer, still: number): Promise<Buffer | undefined> {
  const picture = await framePlayer.show(still);
  return picture && (await imageOf(picture)).png().toBuffer();
}

function save({ folder }: Source, png: Buffer): Pick<Extracted, 'saved_to' | 'width' | 'height'> {
  const saved_to = join(folder, 'extracted', `${sha256(png)}.png`);
  replaceFile(saved_to, png, { sync: false });
  return { saved_to, width: png.readUInt32BE(16), height: png.readUInt32BE(20) };
}
