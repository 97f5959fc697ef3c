// A job as one archive, to be opened in another home. Both ends are for people only: they name files of the host.
import { existsSync, statSync } from 'node:fs';
import { z } from 'zod';
import { ARCHIVE_LIMITS, pack, unpack } from '../../blackbox/archive.js';
import { foldEvents } from '../../blackbox/summaries.js';
import { verifyFamily } from '../../blackbox/verify/family.js';
import { badInput, hostFault } from '../../domain/errors.js';
import { text } from '../../domain/schema/fields.js';
import { formatBytes, plural } from '../../domain/text/format.js';
import { spaceOf } from '../../host/primitives/free-space.js';
import { resolvePath } from '../../host/primitives/local-file.js';
import { jobId } from '../jobs/status.js';
import { defineOperation } from '../operation.js';
import { openBox } from './box.js';
import { size } from './fields.js';
import { formatIntake, takeIn } from './intake.js';
import { writeOut } from './out-file.js';

export const jobExport = defineOperation({
  name: 'export',
  effect: 'act',
  description: "Write a finished job's black box, with its children's, as one archive.",
  input: z.strictObject({ job_id: jobId, out: text.optional() }),
  handle: async ({ job_id, out = `checkride-${job_id}.tar.gz` }, call) => {
    const { home, cwd } = call.session;
    const { ok, jobs } = await verifyFamily((await openBox(call, job_id)).folder);
    const running = jobs.find((job) => !foldEvents(home.jobFolder(job)).summary.ending);
    if (running)
      throw badInput(`Job ${running} has not ended. Wait for it or cancel it, or make a report of it as it stands.`);
    if (!ok)
      throw badInput(
        `No home would import job ${job_id}, whose black box was altered. Run: checkride verify ${job_id}`,
      );
    const path = resolvePath(out, cwd);
    return { job_id, jobs, path, bytes: await writeOut(path, (file) => pack(home.path('jobs'), jobs, file)) };
  },
  format: ({ jobs, path, bytes }) => `Wrote ${plural(jobs.length, 'job')} (${formatBytes(bytes)}) to ${path}`,
});

export const jobImport = defineOperation({
  name: 'import',
  effect: 'act',
  description: 'Add the jobs of an archive to this home, if their evidence is intact.',
  input: z.strictObject({ file: text, max_size: size.optional() }),
  handle: async ({ file, max_size = ARCHIVE_LIMITS.bytes }, { session: { home, cwd } }) => {
    const path = resolvePath(file, cwd);
    if (!existsSync(path) || !statSync(path).isFile())
      throw badInput(`There is no file ${path}. Give an archive that "checkride export" made.`);
    // The first reading writes nothing, so an archive that is refused has cost no space.
    const { bytes } = await unpack(path, max_size);
    return takeIn(home, path, async (into) => {
      if (bytes > (spaceOf(into)?.free ?? Infinity))
        throw hostFault(`${path} needs ${formatBytes(bytes)}, more than is free in ${home.root}. Free some space.`);
      return (await unpack(path, max_size, into)).jobs;
    });
  },
  format: formatIntake,
});
