import { hostFault } from '../../../domain/errors.js';
import type { HostEnvironment } from '../../../domain/machine/machine.js';
import { clip } from '../../../domain/text/format.js';
import type { ListedVm } from '../provider.js';
import { parseVersion, parseVmList } from './output.js';
import { findVBoxManage, patiently, vboxManage } from './vboxmanage.js';
import { INACCESSIBLE } from './vm.js';

/** Such as `7.2.22`. */
export async function virtualBoxVersion(environment: HostEnvironment): Promise<string> {
  const output = await vboxManage(environment, ['--version'], { doing: 'tell its version' });
  const version = parseVersion(output);
  if (version) return version;
  throw hostFault(`VBoxManage --version printed "${clip(output, 300)}". Reinstall VirtualBox.`);
}

/** Empty when VirtualBox is not installed. */
export async function listVirtualBoxMachines(environment: HostEnvironment): Promise<ListedVm[]> {
  if (!findVBoxManage(environment)) return [];
  const list = async (which: string) =>
    parseVmList(await patiently(() => vboxManage(environment, ['list', which], { doing: 'list its VMs' })));
  const all = await list('vms');
  const running = new Set(all.length > 0 ? (await list('runningvms')).map(({ uuid }) => uuid) : []);
  return all.map(({ uuid, name }) => ({ uuid, name, accessible: name !== INACCESSIBLE, running: running.has(uuid) }));
}
