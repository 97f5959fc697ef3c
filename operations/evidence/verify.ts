import { z } from 'zod';
import { verifyFamily, type FamilyVerification } from '../../blackbox/verify/family.js';
import { plural, printable } from '../../domain/text/format.js';
import { jobId } from '../jobs/status.js';
import { defineOperation } from '../operation.js';
import { folderOf } from './box.js';

const PROBLEMS_SHOWN = 100;

export const jobVerify = defineOperation({
  name: 'job_verify',
  toolset: 'evidence',
  effect: 'read',
  description: "Check a job's black box, and name each event or file that was changed, removed or reordered.",
  input: z.strictObject({
    job_id: jobId,
    head: z
      .string()
      .regex(/^[\da-f]{16,64}$/i, 'is not a head. Give at least the first 16 hex digits of one.')
      .optional()
      .describe('The head that an earlier check or a report gave'),
  }),
  handle: async ({ job_id, head }, call) => {
    const { problems, ...found } = await verifyFamily(await folderOf(call, job_id));
    if (head !== undefined && !found.head?.startsWith(head.toLowerCase())) {
      const message = `The head is ${found.head}, not ${head}: the events were rewritten, or more were added.`;
      problems.unshift({ what: 'changed', item: 'event', path: 'events', message });
    }
    const shown = { problems: problems.slice(0, PROBLEMS_SHOWN), more: Math.max(0, problems.length - PROBLEMS_SHOWN) };
    return { job_id, ...found, ok: problems.length === 0, ...shown };
  },
  format: formatVerification,
  standing: ({ ok }) => (ok ? 'ok' : 'failed'),
});

function formatVerification(result: FamilyVerification & { job_id: string; more: number }): string {
  const { job_id, ok, events, files, head, problems, more, notes, jobs } = result;
  const counts = `${plural(events, 'event')} and ${plural(files, 'file')}${jobs.length > 1 ? `, in ${jobs.length} jobs` : ''}`;
  const lines = ok
    ? [`The black box of ${job_id} is intact: ${counts}.`, `Head: ${head}`]
    : [
        `The black box of ${job_id} is NOT as it was written:`,
        ...problems.map(({ message }) => `  ${message}`),
        ...(more > 0 ? [`  … and ${more} more.`] : []),
      ];
  return [...lines, ...notes.map((note) => `Note: ${note}`)]
    .map((line) => printable(line).replaceAll('\n', ' '))
    .join('\n');
}
