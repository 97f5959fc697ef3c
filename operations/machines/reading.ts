import type { MachineRef } from '../../domain/machine/reads.js';
import type { Session } from '../session.js';
import { loadWorkspace } from '../workspace.js';
import type { HypervisorVm } from './hypervisor-vms.js';
import { Inventory } from './inventory.js';

const REMEMBERED_MS = 30_000;
const listings = new WeakMap<Session, { at: number; vms?: Promise<HypervisorVm[]> }>();

/**
 * Resolves a name and reads from its machine. Listing a hypervisor's VMs takes longer than a screenshot, so a session's
 * recent list is tried first, and any failure is tried again with a new one. The settings are read every time.
 */
export async function readFrom<Value>(
  session: Session,
  name: string,
  read: (machine: MachineRef) => Promise<Value>,
): Promise<Value> {
  const workspace = loadWorkspace(session);
  const attempt = async (inventory: Inventory): Promise<Value> =>
    read({ machine: await inventory.resolve(name, 'read'), environment: session.environment });
  const afresh = (): Promise<Value> => {
    const inventory = new Inventory(session, workspace);
    return attempt(inventory).finally(() => listings.set(session, { at: Date.now(), vms: inventory.vms.asked }));
  };
  const listing = listings.get(session);
  if (!listing?.vms || Date.now() - listing.at > REMEMBERED_MS) return afresh();
  return attempt(new Inventory(session, workspace, listing.vms)).catch(afresh);
}
