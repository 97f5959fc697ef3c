// Lets jobs onto this host, oldest first, up to its capacity. A job's place is free when its workflow has closed.
import { cancellationSignal } from '@temporalio/activity';
import type { FleetActivities } from '../domain/fleet/remote-calls.js';
import { plural } from '../domain/text/format.js';
import type { Home } from '../host/stores/home.js';
import { HostRecord } from '../host/stores/host-record.js';
import { pollUntil } from '../host/primitives/waiting.js';
import type { LeaseClient } from './lease-activities.js';

export function createCapacityActivities(home: Home, client: LeaseClient): Pick<FleetActivities, 'admit'> {
  const record = new HostRecord(home);
  /** By attempt, since one that Temporal has given up may linger beside the next. */
  const waiting = new Set<{ job: string; created_at: number }>();

  const releaseWhenClosed = (job: string): void => {
    const release = (): Promise<boolean> =>
      client
        .awaitClose(job, new AbortController().signal)
        .then(() => record.release(job))
        .then(
          () => true,
          () => false,
        );
    void pollUntil(release, { firstPauseMs: 200, longestPauseMs: 5000 });
  };
  record.admitted.forEach(releaseWhenClosed);

  /** Returns why the job must wait, if it must. */
  const tryToAdmit = ({ job, created_at }: { job: string; created_at: number }): string | undefined => {
    const { profile, admitted } = record;
    if (!profile || admitted.includes(job)) return undefined;
    const { name, capacity = Infinity, draining } = profile;
    if (draining)
      return `Waiting for host ${name}, which is draining. It takes jobs again after: checkride host resume ${name}`;
    const older = [...waiting].filter((other) => other.created_at < created_at && !admitted.includes(other.job));
    if (admitted.length + new Set(older.map((other) => other.job)).size >= capacity)
      return `Waiting for capacity: host ${name} runs ${plural(capacity, 'job')} at a time.`;
    record.admit(job);
    releaseWhenClosed(job);
    return undefined;
  };

  return {
    admit: async (request) => {
      const look = (): { waiting?: string } | false => {
        const reason = tryToAdmit(request);
        return (reason === undefined || reason !== request.known) && { waiting: reason };
      };
      waiting.add(request);
      try {
        return (await pollUntil(look, { signal: cancellationSignal() })) ?? {};
      } finally {
        waiting.delete(request);
      }
    },
  };
}
