// The VMs that hypervisors list, whether or not the settings name them.
import type { HostEnvironment } from '../../domain/machine/machine.js';
import { PROVIDER_NAMES, type ProviderName } from '../../domain/providers/index.js';
import type { MachineEntry } from '../../machines/providers/entry.js';
import { loadRuntimes, providerIn, providerNamed } from '../../machines/providers/index.js';
import { isOwnName } from '../../machines/providers/own-names.js';
import type { ListedVm } from '../../machines/providers/provider.js';
import { matchVm, onlyOne } from './matching.js';

export type HypervisorVm = ListedVm & { provider: ProviderName };

const LISTERS = PROVIDER_NAMES.filter((name) => providerNamed(name).vms);

export async function listVms(environment: HostEnvironment): Promise<HypervisorVm[]> {
  const lists = [...(await loadRuntimes(LISTERS))].map(async ([provider, runtime]) =>
    ((await runtime.list?.(environment)) ?? []).map((vm) => ({ ...vm, provider })),
  );
  return (await Promise.all(lists)).flat();
}

export class HypervisorVms {
  /** Those that the steps of the plan that is being read will make. */
  readonly expected: HypervisorVm[] = [];

  constructor(
    private readonly environment: HostEnvironment,
    /** The hypervisors' answer, once it has been asked for. */
    public asked?: Promise<HypervisorVm[]>,
  ) {}

  async all(): Promise<HypervisorVm[]> {
    const listed = await (this.asked ??= listVms(this.environment));
    return [...listed.filter(({ name }) => !isOwnName(name)), ...this.expected];
  }

  async find(typed: string): Promise<HypervisorVm | undefined> {
    return onlyOne(typed, matchVm(typed, await this.all()), ({ name, uuid }) => `${name} (${uuid})`);
  }

  /** It does nothing for a provider that keeps no list. */
  async expect(provider: ProviderName, name: string, uuid = name): Promise<void> {
    if (LISTERS.includes(provider) && !(await this.find(name))) this.expected.push({ ...unmade(provider, name), uuid });
  }

  identityOf({ provider, name }: Pick<HypervisorVm, 'provider' | 'name'>): string {
    return providerNamed(provider).vms?.identityOf(name, this.environment) ?? '';
  }
}

export function unmade(provider: ProviderName, name: string): HypervisorVm {
  return { provider, name, uuid: name, accessible: true, running: false };
}

/** The name or UUID by which an entry means one of them. */
export function vmNamedIn(entry: MachineEntry): { provider: ProviderName; typed: string } | undefined {
  const own = providerIn(entry);
  return own?.provider.vms && { provider: own.name, typed: String(own.entry.setting) };
}
