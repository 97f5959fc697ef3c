import { isOwnName } from '../own-names.js';
import type { Discovered, Search } from '../provider.js';
import { listVirtualBoxMachines } from './list.js';
import { parseVmInfo } from './output.js';
import { patiently, vboxManage } from './vboxmanage.js';

export async function virtualBoxMachines({ environment }: Search): Promise<Discovered[]> {
  const listed = await listVirtualBoxMachines(environment);
  const found: Discovered[] = [];
  for (const { name, uuid, accessible } of listed) {
    if (!accessible || isOwnName(name)) continue;
    const ask = (): Promise<string> =>
      vboxManage(environment, ['showvminfo', uuid, '--machinereadable'], { doing: `describe ${name}` });
    const { values, forwards } = parseVmInfo(await patiently(ask));
    const portTo = (guest: number): number | undefined =>
      forwards.find(({ protocol, guestPort }) => protocol === 'tcp' && guestPort === guest)?.hostPort;
    const vm = listed.filter((other) => other.name === name).length > 1 ? uuid : name;
    const isWindows = /windows/i.test(values.get('ostype') ?? '');
    const logins = [
      { kind: 'ssh', port: portTo(22) },
      { kind: 'winrm', port: portTo(5985) },
    ] as const;
    found.push({ name, setting: vm, uuid, isWindows, login: logins.find(({ port }) => port !== undefined) });
  }
  return found;
}
