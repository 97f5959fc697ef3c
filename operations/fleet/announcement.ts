import { messageOf } from '../../domain/errors.js';
import type { Announcement } from '../../domain/fleet/hosts.js';
import type { Home } from '../../host/stores/home.js';
import { HostRecord } from '../../host/stores/host-record.js';
import { packageVersion } from '../../host/primitives/version.js';
import { sharedWorkspace } from '../workspace.js';
import type { RemoteCallers } from './remote-callers.js';

/** What this host says of itself, with its settings as they are now. Nothing if it is no host. */
export function announcementOf(home: Home, remoteCallers: RemoteCallers): Announcement | undefined {
  const { profile, admitted } = new HostRecord(home);
  if (!profile) return undefined;
  const { name, labels, capacity, draining, project } = profile;
  const facts = { name, labels, capacity, draining, project, id: home.hostId, jobs: admitted.length };
  const announcement = { ...facts, release: packageVersion(), heard_at: new Date().toISOString(), machines: [] };
  try {
    const { settings } = sharedWorkspace(remoteCallers.sessionOf({ audience: 'person', actor: 'host' }));
    const machines = Object.entries(settings.machines).map(([machine, entry]) => ({
      name: machine,
      labels: entry.labels ?? [],
      agents: settings.agents === 'full' || entry.agents === 'off' ? entry.agents : settings.agents,
    }));
    return { ...announcement, machines };
  } catch (error) {
    return { ...announcement, problem: messageOf(error) };
  }
}
