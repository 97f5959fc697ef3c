import { Ledger } from '../../blackbox/replica/ledger.js';
import { readTarget } from '../../blackbox/replica/target.js';
import type { Session } from '../session.js';
import { examine, fine, type Finding } from '../../domain/machine/finding.js';

const FIX =
  'Mend the store, and the evidence follows by itself. For a new login, run "checkride replicate" with it again.';

/** Nothing for a home that has no replica. */
export function examineReplica({ home }: Session): Promise<Finding>[] {
  const target = readTarget(home);
  if (!target) return [];
  return [
    examine('replica', FIX, () => {
      const { trouble } = new Ledger(home, target);
      if (!trouble) return fine(target.name);
      return { level: 'warning', detail: `${target.name} fails since ${trouble.since}: ${trouble.message}`, fix: FIX };
    }),
  ];
}
