// The one check that every call of every operation passes before its handler runs.
import { AccessDenied, type Grant } from '../../domain/access.js';
import { TokenStore } from '../../host/token-store.js';
import type { Call, Operation } from '../operation.js';
import { loadWorkspace } from '../workspace.js';
import { requireActive } from './bearer.js';
import { requireJobInReach } from './reach.js';

/** The fields in which any operation names a job. Machines are held to the grant where their names are resolved. */
const JOB_FIELDS = ['job_id', 'follows'];

type Traits = Pick<Operation, 'name' | 'toolset' | 'effect' | 'scope'>;

/** It comes before the input is checked, so a caller who is refused learns nothing else. */
export async function admit(operation: Traits, given: unknown, call: Call): Promise<void> {
  const { grant } = call.session;
  if (!grant) return;
  requireGranted(operation, grant, call);
  for (const [field, job] of Object.entries(given ?? {}))
    if (JOB_FIELDS.includes(field) && typeof job === 'string') await requireJobInReach(call, job);
}

function requireGranted({ name, toolset, effect, scope }: Traits, grant: Grant, { session }: Call): void {
  const token = requireActive(new TokenStore(session.home).get(grant.token));
  if (scope === 'host')
    throw new AccessDenied('forbidden', `${name} concerns the whole host, so no token allows it. Run it on the host.`);
  if (toolset === undefined && session.audience === 'agent' && effect !== 'read')
    throw new AccessDenied('forbidden', `${name} is for people, and "${token.name}" is an agent's token.`);
  if (effect !== 'read' && grant.access === 'read')
    throw new AccessDenied(
      'forbidden',
      `The token "${token.name}" is read-only, and ${name} needs one that may write.`,
    );
  if (loadWorkspace(session).project !== grant.project)
    throw new AccessDenied(
      'forbidden',
      `The token "${token.name}" is for the project ${grant.project}, which its settings no longer name. Make a new one.`,
    );
}
