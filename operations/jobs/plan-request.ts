// Reads the plan that a caller names, and has it prepared by the hosts of its machines.
import { basename, extname } from 'node:path';
import type { WrittenBudget } from '../../domain/pilot/budget.js';
import type { PlanFile } from '../../domain/plan/draft.js';
import { readDraft } from '../../domain/plan/read-draft.js';
import type { Crew, Plan } from '../../domain/plan/plan.js';
import { requireAllowed } from '../../host/primitives/allowed-paths.js';
import { resolvePath } from '../../host/primitives/local-file.js';
import { allowedPathsOf } from '../access/folders.js';
import { prepareAcrossHosts } from '../fleet/prepare.js';
import type { Session } from '../session.js';
import { loadWorkspace, openUserFile } from '../workspace.js';
import { prepareDraft, type Prepared } from './prepare.js';

export interface PlanRequest {
  plan_path?: string;
  plan?: string | Record<string, unknown>;
  vm_name?: string;
  vars?: Record<string, string>;
  budget?: WrittenBudget;
  role?: Crew;
  /** For a plan that does not say. */
  on_blocked?: Plan['on_blocked'];
  /** In place of the plan's own `heal`. */
  heal?: boolean;
}

export async function preparePlan(session: Session, request: PlanRequest, deadline = Infinity): Promise<Prepared> {
  const open = (path: string, folder: string): PlanFile => {
    if (!session.isOwner) requireAllowed(resolvePath(path, folder), allowedPathsOf(session, loadWorkspace(session)));
    return openUserFile(path, folder, session.cwd);
  };
  const text = typeof request.plan === 'string' ? request.plan : JSON.stringify(request.plan, null, 2);
  const file =
    request.plan_path === undefined
      ? { name: 'plan', identity: '', folder: session.cwd, text }
      : open(request.plan_path, session.cwd);
  const draft = readDraft(file, open, { machine: request.vm_name, vars: request.vars, role: request.role });
  draft.header.heal = request.heal ?? draft.header.heal;
  if (draft.problems.length === 0 && draft.steps.length + draft.checks.length === 0) {
    draft.problems.push({
      file: file.name,
      line: 1,
      message: 'The plan has no steps and no checks. Add one under "steps" or "checks".',
    });
  }
  draft.header.on_blocked ??= request.on_blocked;
  const name = basename(file.name, extname(file.name));
  const origin = {
    subject: request.plan_path === undefined ? 'The plan' : file.name,
    name,
    source: file.identity || undefined,
    vars: request.vars,
    budget: request.budget,
  };
  if (!session.hasFleet || session.isRemote) return prepareDraft(session, draft, origin);
  return prepareAcrossHosts({ session, deadline }, draft, origin, request.role ?? 'pilot');
}
