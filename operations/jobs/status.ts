import { z } from 'zod';
import { formatStatus, type JobStatus } from '../../domain/job/status.js';
import { blockedAmong } from '../../domain/mission/status.js';
import { text } from '../../domain/schema/fields.js';
import { ShownQuestions } from '../../host/stores/shown-questions.js';
import type { Standing } from '../call.js';
import { defineOperation } from '../operation.js';
import type { Session } from '../session.js';
import { JobWatcher } from './watcher.js';

export const jobId = text;

export const jobStatus = defineOperation({
  name: 'job_status',
  routing: { copies: 'none' },
  toolset: 'jobs',
  effect: 'read',
  description: 'How a job stands: status, checks, issues, and what to do next.',
  input: z.strictObject({
    job_id: jobId,
    wait_seconds: z.number().min(0).optional().describe('Wait up to this long (at most 45) for it to end or block'),
  }),
  handle: async ({ job_id, wait_seconds = 0 }, call) => {
    const watcher = new JobWatcher(call, job_id);
    const until = Math.min(call.deadline, Date.now() + wait_seconds * 1000);
    return shownTo(call.session, await (wait_seconds > 0 ? watcher.settled(until) : watcher.status()));
  },
  format: formatStatus,
});

/** For a status that its caller asked for, and so will read. */
export function shownTo({ home, actor }: Session, status: JobStatus): JobStatus {
  const shown = new ShownQuestions(home, actor);
  for (const { question_id } of [status, ...blockedAmong(status.children)]) shown.add(question_id);
  return status;
}

export function standingOf({ status }: Pick<JobStatus, 'status'>): Standing {
  return status === 'BLOCKED' ? 'blocked' : status === 'FAILED' || status === 'CANCELLED' ? 'failed' : 'ok';
}
