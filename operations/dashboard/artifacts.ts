// What a job's page shows of its black box: pictures, output, video and files.
import { z } from 'zod';
import { readTail } from '../../blackbox/output.js';
import { fileInside } from '../../blackbox/paths.js';
import { pictureOfStep } from '../../blackbox/step-picture.js';
import { videoStem } from '../../blackbox/video/frame-log.js';
import { jobVideoSources } from '../../blackbox/video/job-videos.js';
import { ensureVideo } from '../../blackbox/video/video.js';
import type { JobVideo } from '../../domain/dashboard/views.js';
import { badInput } from '../../domain/errors.js';
import { integer, text } from '../../domain/schema/fields.js';
import { clip, printable } from '../../domain/text/format.js';
import { Serial } from '../../host/primitives/waiting.js';
import type { Call } from '../call.js';
import { openBox } from '../evidence/box.js';
import { jobId } from '../jobs/status.js';
import { evidenceFolder } from './job.js';
import { defineView } from './view.js';

const OUTPUT_BYTES = 64 * 1024;
// Of several viewers who ask for one video, the first makes it and the others find it made.
const encoder = new Serial();
const offset = integer(0, Number.MAX_SAFE_INTEGER);

export const jobPicture = defineView({
  name: 'job_picture',
  description: 'The screen before or after a step.',
  input: z.strictObject({
    job_id: jobId,
    place: z.strictObject({ stream: text, offset }),
    when: z.enum(['before', 'after']),
    width: integer(16, 1920),
  }),
  handle: ({ job_id, ...request }, call) => pictureOfStep(evidenceFolder(call, job_id), request),
});

export const jobOutput = defineView({
  name: 'job_output',
  routing: { copies: 'log' },
  description: "The last 64 KiB of a command's output up to `end`, as plain text.",
  input: z.strictObject({ job_id: jobId, path: text, end: offset }),
  handle: ({ job_id, path, end }, call) => ({
    text: printable(readTail(fileOf(call, job_id, path), { path: '', bytes: end }, OUTPUT_BYTES)),
    skipped_bytes: Math.max(0, end - OUTPUT_BYTES),
  }),
});

export const jobFile = defineView({
  name: 'job_file',
  description: "Where a file of a job's black box is on the host.",
  input: z.strictObject({ job_id: jobId, path: text }),
  handle: ({ job_id, path }, call) => ({ file: fileOf(call, job_id, path) }),
});

export const jobVideo = defineView({
  name: 'job_video',
  description: "A machine's video with its chapters. It is made now if it is missing or out of date.",
  input: z.strictObject({ job_id: jobId, machine: text }),
  handle: async ({ job_id, machine }, call): Promise<JobVideo> => {
    const { folder, spec } = await openBox(call, job_id);
    const videoSource = jobVideoSources(folder, spec, call.session.environment).find(
      (each) => each.machine === machine,
    );
    const video = videoSource && (await encoder.run(() => ensureVideo({ ...videoSource, signal: call.signal })));
    if (!video)
      throw badInput(
        `This job has filmed nothing of ${clip(machine, 60)}. The machine was off, or the plan has "record: false".`,
      );
    const chapters = video.chapters.map(({ op, start_ms, end_ms }) => ({ op, start_ms, end_ms }));
    return { path: `${videoStem(machine)}.webm`, duration_ms: video.duration_ms, chapters };
  },
});

function fileOf(call: Call, job: string, path: string): string {
  const file = fileInside(evidenceFolder(call, job), path);
  if (file === undefined)
    throw badInput(`The black box of ${job} has no file "${clip(path, 100)}". Run: checkride verify ${job}`);
  return file;
}
