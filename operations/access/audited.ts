// Runs a call under the access rules, and puts every change and every denial in the audit log.
import { randomUUID } from 'node:crypto';
import { isKind } from '../../domain/errors.js';
import { AccessDenied } from '../../domain/settings/access.js';
import { clip } from '../../domain/text/format.js';
import { AuditLog, type AuditEntry } from '../../host/stores/audit-log.js';
import type { Call, OperationTraits, Result } from '../call.js';
import { workspaceIfSound } from '../workspace.js';
import { admit } from './admission.js';

const NAMING_FIELDS = ['action', 'name', 'vm_name', 'job_id', 'plan_path', 'build', 'container', 'path', 'file', 'out'];

export async function runAudited<Output>(
  operation: OperationTraits,
  given: unknown,
  call: Call,
  run: () => Promise<Result<Output>>,
): Promise<Result<Output>> {
  await admitOnly(operation, given, call);
  const isChange = operation.effect !== 'read';
  const note = recorderOf(operation, given, call);
  try {
    if (!isChange) return await run();
    note('begun');
    const result = await run();
    const { job_id } = result.value as { job_id?: unknown };
    note(result.standing, typeof job_id === 'string' ? job_id : undefined);
    return result;
  } catch (error) {
    if (error instanceof AccessDenied) note('denied');
    else if (isChange) note(isKind(error, 'input') ? 'refused' : 'failed');
    throw error;
  }
}

/** Also for a wrapper that looks at a job before it invokes the operation that it wraps. */
export async function admitOnly(operation: OperationTraits, given: unknown, call: Call): Promise<void> {
  if (call.session.isOwner) return;
  await admit(operation, given, call).catch((error: unknown) => {
    if (isKind(error, 'input')) recorderOf(operation, given, call)('denied');
    throw error;
  });
}

function recorderOf(
  { name }: OperationTraits,
  given: unknown,
  { session }: Call,
): (outcome: AuditEntry['outcome'], job_id?: string) => void {
  const [id, at] = [randomUUID(), new Date().toISOString()];
  const { actor, audience, grant } = session;
  return (outcome, job_id) => {
    const named = Object.entries(given ?? {}).flatMap(([field, value]): [string, string][] =>
      NAMING_FIELDS.includes(field) && typeof value === 'string' ? [[field, clip(value, 200)]] : [],
    );
    const project = grant?.project ?? workspaceIfSound(session)?.project;
    new AuditLog(session.home).append({
      ...{ id, at, actor, audience, token: grant?.token, project },
      ...{ operation: name, subject: Object.fromEntries(named), outcome, job_id },
    });
  };
}
