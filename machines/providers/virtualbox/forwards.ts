// NAT rules. Those that Checkride adds are on loopback, and carry its name.
import { machineFault } from '../../../domain/errors.js';
import type { PortForward } from '../../../domain/machine/equipment.js';
import { freePort, LOOPBACK } from '../../../host/primitives/ports.js';
import { requireFreePort } from '../existence-rules.js';
import type { Forward } from './output.js';
import type { Sighting, VirtualBoxVm } from './vm.js';

const PREFIX = 'checkride-';
/** Its host port is the driver's choice. */
export const LOGIN_RULE = `${PREFIX}login`;
export const ADAPTERS = [1, 2, 3, 4, 5, 6, 7, 8];

export async function addForward(
  vm: VirtualBoxVm,
  seen: Sighting,
  { host, guest }: PortForward,
  name = PREFIX + host,
): Promise<void> {
  const adapter = ADAPTERS.find((number) => seen.values.get(`nic${number}`) === 'nat');
  if (adapter === undefined)
    throw machineFault(`"${vm.context.name}" has no NAT adapter to forward a port through. Give it one in VirtualBox.`);
  await changeRules(vm, seen, adapter, [`${name},tcp,${LOOPBACK},${host},,${guest}`]);
}

export async function removeForwards(vm: VirtualBoxVm, seen: Sighting, rules: Forward[]): Promise<void> {
  for (const { adapter, name } of rules) await changeRules(vm, seen, adapter, ['delete', name]);
}

/** Before a start. A port that another program has taken since would lead there, and not to the guest. */
export async function claimPorts(vm: VirtualBoxVm, seen: Sighting): Promise<void> {
  for (const rule of seen.forwards.filter(({ name }) => name.startsWith(PREFIX))) {
    const host = await freePort(rule.hostPort);
    if (host === rule.hostPort) continue;
    if (rule.name !== LOGIN_RULE || seen.state !== 'off') await requireFreePort(vm.context.name, rule.hostPort);
    await removeForwards(vm, seen, [rule]);
    await addForward(vm, seen, { host, guest: rule.guestPort }, rule.name);
  }
}

function changeRules(vm: VirtualBoxVm, { state }: Sighting, adapter: number, words: string[]): Promise<unknown> {
  const verb = 'change the forwards of';
  return state === 'running' || state === 'paused'
    ? vm.run(['controlvm', vm.uuid, `natpf${adapter}`, ...words], verb)
    : vm.change(['modifyvm', vm.uuid, `--natpf${adapter}`, ...words], verb);
}
