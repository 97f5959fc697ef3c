// The fleet's hosts, as a caller may know of them.
import { badInput, hostFault } from '../../domain/errors.js';
import { describeAbsence, parseAddress, type Host } from '../../domain/fleet/hosts.js';
import { clip } from '../../domain/text/format.js';
import { suggestion } from '../../domain/text/spelling.js';
import type { Call } from '../call.js';
import { Inventory } from '../machines/inventory.js';
import type { Session } from '../session.js';

/** Only so many hosts are asked one question together. The others are told of by their announcements. */
export const MOST_ASKED = 25;
const FRESH_MS = 1000;

const remembered = new WeakMap<Session, Map<string, { at: number; hosts: Promise<Host[]> }>>();

/** A token sees the hosts of its own project, and a pinned server sees none. */
export function listHosts(call: Call): Promise<Host[]> {
  return recently(call, '', async () => (await call.session.engine.connect(call.deadline)).fleet.hosts());
}

export async function otherHosts(call: Call): Promise<Host[]> {
  return (await listHosts(call)).filter((host) => !isOwn(call, host));
}

export async function findHost(call: Call, name: string): Promise<Host | undefined> {
  const ask = async (): Promise<Host[]> =>
    [await (await call.session.engine.connect(call.deadline)).fleet.host(name)].filter((host) => host !== undefined);
  return (await recently(call, name, ask))[0];
}

export async function requireHost(call: Call, name: string): Promise<Host> {
  const host = await findHost(call, name);
  if (host) return host;
  const names = (await listHosts(call)).map((known) => known.name);
  const hint = suggestion(name, names) || 'A host joins with: checkride worker --host NAME';
  throw badInput(`There is no host "${clip(name, 70)}". ${hint}`);
}

export function requirePresent(host: Host): Host {
  if (host.state !== 'away') return host;
  throw hostFault(`${describeAbsence(host)} Nothing was done. Try again when it is back.`);
}

export function isOwn({ session }: Call, host: Host): boolean {
  return host.id === session.home.hostId;
}

/** Nothing for a name that is no address, such as that of a machine here which has a slash in it. */
export async function resolveAddress(call: Call, typed: string): Promise<{ host: Host; machine: string } | undefined> {
  const { session } = call;
  const address = session.pin ? undefined : parseAddress(typed);
  if (!address) return undefined;
  const inventory = new Inventory(session);
  if (inventory.entryNamed(typed)) return undefined;
  if (!(await findHost(call, address.host)) && (await inventory.findIfKnown(typed))) return undefined;
  return { host: await requireHost(call, address.host), machine: address.machine };
}

function recently({ session }: Call, key: string, ask: () => Promise<Host[]>): Promise<Host[]> {
  if (session.pin || !session.hasFleet) return Promise.resolve([]);
  const known = remembered.get(session) ?? new Map<string, { at: number; hosts: Promise<Host[]> }>();
  remembered.set(session, known);
  const last = known.get(key);
  if (last && Date.now() - last.at < FRESH_MS) return last.hosts;
  const hosts = ask().then((all) => all.filter(({ project }) => project === (session.grant?.project ?? project)));
  known.set(key, { at: Date.now(), hosts });
  return hosts;
}
