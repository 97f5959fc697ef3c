// The one check that every call by an agent or with a token passes before its handler runs.
import { JOB_FIELDS } from '../../domain/job/job.js';
import { AccessDenied, type Grant } from '../../domain/settings/access.js';
import { TokenStore } from '../../host/stores/token-store.js';
import type { Call, OperationTraits } from '../call.js';
import type { Session } from '../session.js';
import { sharedWorkspace, workspaceIfSound } from '../workspace.js';
import { requireActive } from './bearer.js';
import { requireJobInReach } from './reach.js';

/** It comes before the input is checked, so a caller who is refused learns nothing else. Machines and paths are held to the same rules where they resolve. */
export async function admit(operation: OperationTraits, given: unknown, call: Call): Promise<void> {
  const { session } = call;
  if (session.grant) requireGranted(operation, session.grant, session);
  requireOpenToAgents(session, operation.effect === 'read' ? 'read' : 'act');
  for (const [field, job] of Object.entries(given ?? {}))
    if (JOB_FIELDS.includes(field) && typeof job === 'string') await requireJobInReach(call, job);
}

/** Settings that cannot be read stop an agent from acting, but not from asking what is wrong. */
export function requireOpenToAgents(session: Session, use: 'read' | 'act'): void {
  if (session.audience !== 'agent') return;
  const { agents = 'full' } = (use === 'act' ? sharedWorkspace(session) : workspaceIfSound(session))?.settings ?? {};
  if (agents === 'full' || agents === use) return;
  throw new AccessDenied(
    'forbidden',
    `This project is ${agents === 'off' ? 'closed to agents' : 'read-only for agents'}. Only a person can change that, under "agents" in checkride.yaml.`,
  );
}

function requireGranted({ name, toolset, effect, scope }: OperationTraits, grant: Grant, session: Session): void {
  const token = grant.vouched ? { name: grant.token } : requireActive(new TokenStore(session.home).get(grant.token));
  const refuse = (why: string): never => {
    throw new AccessDenied('forbidden', why);
  };
  if (scope === 'host') refuse(`${name} concerns the whole host, so no token allows it. Run it on the host.`);
  if (effect !== 'read' && grant.access === 'read')
    refuse(`The token "${token.name}" is read-only, and ${name} needs one that may write.`);
  if (effect !== 'read' && toolset === undefined && session.audience === 'agent')
    refuse(`${name} is for people, and "${token.name}" is an agent's token.`);
  if (sharedWorkspace(session).project !== grant.project)
    refuse(`The token "${token.name}" is for the project ${grant.project}, which its settings no longer name.`);
}
