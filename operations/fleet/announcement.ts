import { messageOf } from '../../domain/errors.js';
import type { Announcement } from '../../domain/fleet/hosts.js';
import type { Home } from '../../host/home.js';
import { HostRecord } from '../../host/host-record.js';
import { packageVersion } from '../../host/version.js';
import { sharedWorkspace } from '../workspace.js';
import type { Visitors } from './visitors.js';

/** What this host says of itself, with its settings as they are now. Nothing if it is no host. */
export function announcementOf(home: Home, visitors: Visitors): Announcement | undefined {
  const { profile, admitted } = new HostRecord(home);
  if (!profile) return undefined;
  const { name, labels, capacity, draining, project } = profile;
  const facts = { name, labels, capacity, draining, project, id: home.hostId, jobs: admitted.length };
  const announcement = { ...facts, release: packageVersion(), heard_at: new Date().toISOString(), machines: [] };
  try {
    const { settings } = sharedWorkspace(visitors.sessionOf({ audience: 'person', actor: 'host' }));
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
