import { CheckrideError } from '../../../domain/errors.js';
import type { HostEnvironment, MachineReport, VirtualBoxSpec } from '../../../domain/machine.js';
import { clip } from '../../../domain/text.js';
import type { Driver, DriverContext } from '../../driver.js';
import { ApiSession } from './api-session.js';
import { virtualBoxConsole } from './console.js';
import { parseVersion, parseVmList } from './output.js';
import { virtualBoxPower } from './power.js';
import { virtualBoxSnapshots } from './snapshots.js';
import { findVBoxManage, patiently, vboxManage } from './vboxmanage.js';
import { INACCESSIBLE, VirtualBoxVm, type Sighting } from './vm.js';

export { findVBoxManage };

/** What of the Guest Additions runs, by their run level. `guestcontrol` needs the services. */
const ADDITIONS_LEVELS = ['none', 'drivers', 'services', 'desktop'];

export interface ListedMachine {
  uuid: string;
  name: string;
  accessible: boolean;
  /** It has a process, so it may also be paused. */
  running: boolean;
}

// No `forwardedPort`: the settings name a VirtualBox VM's port, and it is never guessed from a rule.
export function createVirtualBoxDriver(spec: VirtualBoxSpec, context: DriverContext): Driver {
  const vm = new VirtualBoxVm(spec.uuid, context);
  const api = new ApiSession(spec.uuid, context.environment);
  return {
    power: virtualBoxPower(vm),
    snapshots: virtualBoxSnapshots(vm),
    ...virtualBoxConsole(vm, api),
    details: async () => ({ hypervisor: 'virtualbox', uuid: spec.uuid, ...detailsOf(await vm.look()) }),
    close: () => Promise.resolve(api.close()),
  };
}

/** Such as `7.2.22`. */
export async function virtualBoxVersion(environment: HostEnvironment): Promise<string> {
  const output = await vboxManage(environment, ['--version'], { doing: 'tell its version' });
  const version = parseVersion(output);
  if (version) return version;
  throw new CheckrideError('host', `VBoxManage --version printed "${clip(output, 300)}". Reinstall VirtualBox.`);
}

/** Empty when VirtualBox is not installed. */
export async function listVirtualBoxMachines(environment: HostEnvironment): Promise<ListedMachine[]> {
  if (!findVBoxManage(environment)) return [];
  const list = async (which: string) =>
    parseVmList(await patiently(() => vboxManage(environment, ['list', which], { doing: 'list its VMs' })));
  const all = await list('vms');
  const running = new Set(all.length > 0 ? (await list('runningvms')).map(({ uuid }) => uuid) : []);
  return all.map(({ uuid, name }) => ({ uuid, name, accessible: name !== INACCESSIBLE, running: running.has(uuid) }));
}

function detailsOf({ state, values, forwards }: Sighting): MachineReport['details'] {
  if (state === 'inaccessible') return { hypervisor_state: state };
  return {
    hypervisor_state: values.get('VMState') ?? state,
    memory_mib: Number(values.get('memory')),
    cpus: Number(values.get('cpus')),
    os_type: values.get('ostype') ?? '',
    forwards: forwards
      .map(
        ({ protocol, hostAddress, hostPort, guestPort }) =>
          `${protocol} ${hostAddress || '*'}:${hostPort} -> ${guestPort}`,
      )
      .join(', '),
    guest_additions: ADDITIONS_LEVELS[Number(values.get('GuestAdditionsRunLevel') ?? 0)] ?? 'none',
    guest_additions_run_level: Number(values.get('GuestAdditionsRunLevel') ?? 0),
    settings_file: values.get('CfgFile') ?? '',
  };
}
