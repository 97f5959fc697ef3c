import { z } from 'zod';
import { integer, text } from '../../domain/schema/fields.js';
import { AuditLog, type AuditEntry } from '../../host/stores/audit-log.js';
import { defineOperation } from '../operation.js';
import { formatTable } from '../table.js';

export const auditList = defineOperation({
  name: 'audit',
  effect: 'read',
  description: 'List who changed what on this host, and who was denied, newest first.',
  input: z.strictObject({
    limit: integer(1, 100_000).default(50),
    actor: text.optional(),
    project: text.optional(),
    job: text.optional(),
  }),
  handle: ({ limit, actor = '', project, job }, { session }) => {
    const entries: AuditEntry[] = [];
    for (const entry of new AuditLog(session.home).newestFirst()) {
      const isOfJob = job === undefined || [entry.job_id, entry.subject.job_id].includes(job);
      if (isOfJob && entry.actor.includes(actor) && entry.project === (project ?? entry.project)) entries.push(entry);
      if (entries.length === limit) break;
    }
    return { entries };
  },
  format: ({ entries }) =>
    formatTable(
      ['AT', 'ACTOR', 'PROJECT', 'OPERATION', 'OUTCOME', 'SUBJECT'],
      entries.map(({ at, actor, project, operation, outcome, subject, job_id }) => [
        ...[`${at.slice(0, 19)}Z`, actor, project, operation, outcome],
        [...new Set([...Object.values(subject), job_id])].join(' '),
      ]),
      'Nothing is on record.',
    ),
});
