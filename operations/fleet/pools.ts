// Chooses a machine by its labels and those of its host.
import { badInput, hostFault } from '../../domain/errors.js';
import { describeAbsence, parsePool, type Host } from '../../domain/fleet/hosts.js';
import { clip } from '../../domain/text/format.js';
import type { Call } from '../call.js';
import { listHosts, MOST_ASKED, resolveAddress } from './directory.js';
import { ask } from './remote-call.js';

export interface Placed {
  host: Host;
  machine: string;
}

interface Offer extends Placed {
  queue: number;
  /** How many jobs are ahead of it for room on the host. */
  overflow: number;
  jobs: number;
}

const OFFER_MS = 5000;

/** Nothing for a name of this host's own. `taken` are the machines that the same job has under other names. */
export async function place(call: Call, typed: string, taken: Placed[] = []): Promise<Placed | undefined> {
  const labels = call.session.pin ? undefined : parsePool(typed);
  return labels ? choose(call, labels, taken) : resolveAddress(call, typed);
}

/** A free machine on a host with room if there is one, and otherwise the one with the shortest wait. */
async function choose(call: Call, labels: string[], taken: Placed[]): Promise<Placed> {
  const hosts = await listHosts(call);
  const membersOf = (host: Host): string[] =>
    host.machines
      .filter((machine) => labels.every((label) => host.labels.includes(label) || machine.labels.includes(label)))
      .filter(({ agents }) => agents === 'full' || call.session.audience === 'person')
      .map(({ name }) => name)
      .filter(
        (name) =>
          !taken.some((other) => other.host.id === host.id && other.machine.toLowerCase() === name.toLowerCase()),
      );
  const members = hosts.filter((host) => membersOf(host).length > 0);
  const pool = `"${clip(labels.join(','), 200)}"`;
  if (members.length === 0) {
    const known = [...new Set(hosts.flatMap((host) => [host, ...host.machines].flatMap((each) => each.labels)))];
    const hint =
      known.length > 0 ? `The labels are: ${clip(known.sort().join(', '), 500)}.` : 'No host has announced any.';
    throw badInput(
      `No ${taken.length > 0 ? 'further ' : ''}machine has the labels ${pool}. ${hint} See: checkride host list`,
    );
  }
  const loadOf = (host: Host): number => host.jobs / Math.min(host.capacity ?? Infinity, host.machines.length);
  const asked = members
    .filter(({ state }) => state !== 'away')
    .sort((a, b) => Number(a.draining ?? false) - Number(b.draining ?? false) || loadOf(a) - loadOf(b))
    .slice(0, MOST_ASKED);
  const answers = await Promise.allSettled(asked.map((host) => offersOf(call, host, membersOf(host))));
  const waitOf = ({ host, queue, overflow }: Offer): number => Math.max(queue, overflow) + (host.draining ? 1e6 : 0);
  const [best] = answers
    .flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []))
    .sort((a, b) => waitOf(a) - waitOf(b) || a.jobs - b.jobs);
  if (best) return { host: best.host, machine: best.machine };
  const reasons = [
    ...members.filter(({ state }) => state === 'away').map(describeAbsence),
    ...answers.flatMap((answer) => (answer.status === 'rejected' ? (answer.reason as Error).message : [])),
  ];
  throw hostFault(
    `No machine with the labels ${pool} can be had now. ${clip(reasons.join(' '), 1000)} See: checkride host list`,
  );
}

async function offersOf(call: Call, host: Host, machines: string[]): Promise<Offer[]> {
  const { queues, jobs } = await ask(call, host, 'queues', { machines }, OFFER_MS);
  const overflow = Math.max(0, jobs + 1 - (host.capacity ?? Infinity));
  return Object.entries(queues).map(([machine, queue]) => ({ host, machine, queue, overflow, jobs }));
}
