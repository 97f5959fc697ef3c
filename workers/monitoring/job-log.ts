import type { JobEvent } from '../../domain/job/event.js';
import type { JobSpec } from '../../domain/job/job.js';
import { log } from '../../host/primitives/log.js';

/** Logs get shipped elsewhere, so they name the job, and leave what its plan and its guest said to the black box. */
export function logJobEvent(event: JobEvent, { id: job, role, project }: JobSpec): void {
  const fields = { job, role, project };
  if (event.type === 'job.started') log('info', 'A job began.', fields);
  if (event.type === 'job.phase' && event.phase === 'blocked') log('warn', 'A job is blocked.', fields);
  if (event.type === 'job.ended') log('info', 'A job ended.', { ...fields, status: event.status });
}
