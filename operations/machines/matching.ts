// How a typed name picks a machine.
import { badInput } from '../../domain/errors.js';
import type { ListedVm } from '../../machines/providers/provider.js';

const SHORTEST_UUID_PREFIX = 8;

/** An exact name wins over one in another letter case. */
export function matchName<Item>(typed: string, items: Item[], nameOf: (item: Item) => string): Item[] {
  const exact = items.filter((item) => nameOf(item) === typed);
  const folded = (name: string): string => name.normalize().toLowerCase();
  return exact.length > 0 ? exact : items.filter((item) => folded(nameOf(item)) === folded(typed));
}

export function matchVm<Vm extends ListedVm>(typed: string, vms: Vm[]): Vm[] {
  const named = matchName(typed, vms, ({ name }) => name);
  const prefix = typed.toLowerCase().replace(/^\{|\}$/g, '');
  return named.length > 0 || prefix.length < SHORTEST_UUID_PREFIX
    ? named
    : vms.filter(({ uuid }) => uuid.startsWith(prefix));
}

export function onlyOne<Item>(typed: string, found: Item[], describe: (item: Item) => string): Item | undefined {
  if (found.length <= 1) return found[0];
  throw badInput(`"${typed}" could be ${found.map(describe).join(' or ')}. Give the exact name or the UUID.`);
}
