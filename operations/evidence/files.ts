// A black box's files, for a caller who cannot read the host's disk.
import { readFileSync, statSync } from 'node:fs';
import { z } from 'zod';
import { fileInside, filesIn, sizeIn } from '../../blackbox/paths.js';
import { badInput } from '../../domain/errors.js';
import { text } from '../../domain/schema/fields.js';
import { clip, formatBytes } from '../../domain/text/format.js';
import { jobId } from '../jobs/status.js';
import { defineOperation } from '../operation.js';
import { folderOf } from './box.js';

const FILES_LISTED = 2000;
const LARGEST_FILE = 16 * 1024 ** 2;

export const jobFileList = defineOperation({
  name: 'job_file_list',
  scope: 'project',
  effect: 'read',
  description: "List the files in a job's black box.",
  input: z.strictObject({ job_id: jobId }),
  handle: async ({ job_id }, call) => {
    const folder = await folderOf(call, job_id);
    const paths = filesIn(folder);
    const files = paths.slice(0, FILES_LISTED).map((path) => ({ path, bytes: sizeIn(folder, path) }));
    return { files, total: paths.length };
  },
  format: ({ files }) => files.map(({ path }) => path).join('\n'),
});

export const jobFileRead = defineOperation({
  name: 'job_file_read',
  scope: 'project',
  effect: 'read',
  description: "Read one file of a job's black box.",
  input: z.strictObject({ job_id: jobId, path: text }),
  handle: async ({ job_id, path }, call) => {
    const file = fileInside(await folderOf(call, job_id), path);
    if (!file) throw badInput(`Job ${job_id} has no file "${clip(path, 200)}". List its files.`);
    const { size } = statSync(file);
    if (size > LARGEST_FILE)
      throw badInput(
        `${path} has ${formatBytes(size)}, and the limit is ${formatBytes(LARGEST_FILE)}. Read it on the host: ${file}`,
      );
    return { path, content: readFileSync(file) };
  },
  format: ({ path, content }) => `${path}: ${formatBytes(content.length)}`,
});
