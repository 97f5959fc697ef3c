// The hosts of one Temporal namespace, and how a machine on one of them is named.
import type { Problem } from '../errors.js';
import type { AgentAccess } from '../settings/access.js';

/** What `checkride worker` was told. */
export interface HostProfile {
  name: string;
  labels: string[];
  /** How many jobs it runs at once. Absent for no limit. */
  capacity?: number;
  draining?: boolean;
}

export interface Announcement extends HostProfile {
  id: string;
  release: string;
  project: string;
  /** How many jobs count against its capacity. */
  jobs: number;
  machines: { name: string; labels: string[]; agents: AgentAccess }[];
  /** Why its settings cannot be read. */
  problem?: string;
  /** By its own clock. */
  heard_at: string;
}

export interface Host extends Announcement {
  state: 'up' | 'draining' | 'away';
}

export const HOST_NAME = /^[a-z\d][a-z\d._-]{0,62}$/;
export const LABEL = /^[a-z\d][a-z\d._=-]{0,62}$/;
/** A host is away once Temporal has heard nothing from it for this long. */
export const AWAY_MS = 15_000;
const POOL = 'pool:';

/** `rack1/db`. Whether there is such a host is for the caller to find out. */
export function parseAddress(typed: string): { host: string; machine: string } | undefined {
  const [, host = '', machine] = /^([^/]+)\/(.+)$/s.exec(typed) ?? [];
  return machine !== undefined && HOST_NAME.test(host.toLowerCase())
    ? { host: host.toLowerCase(), machine }
    : undefined;
}

/** A call's input, with `vm_name` as that host knows it. */
export function withoutHost<Input extends object>(input: Input, host: string | undefined): Input {
  const address = 'vm_name' in input && typeof input.vm_name === 'string' ? parseAddress(input.vm_name) : undefined;
  return address && address.host === host ? { ...input, vm_name: address.machine } : input;
}

/** The labels of `pool:windows,gpu`. */
export function parsePool(typed: string): string[] | undefined {
  if (!typed.toLowerCase().startsWith(POOL)) return undefined;
  return typed
    .slice(POOL.length)
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
}

export function onlyOnOneHost(option: string): Problem {
  return { message: `"${option}" works only in a job whose machines are all on one host. Remove it.` };
}

export function describeAbsence({ name, heard_at }: Pick<Host, 'name' | 'heard_at'>): string {
  return `Host ${name} is away: it was last heard at ${heard_at}.`;
}
