import { describeEquipment } from '../../../domain/vm/equipment.js';
import { CheckrideError } from '../../../domain/errors.js';
import type { HostEnvironment, MachineReport, VirtualBoxSpec } from '../../../domain/machine.js';
import { clip } from '../../../domain/text.js';
import type { Driver, DriverContext } from '../../driver.js';
import { guestAddresses } from './addresses.js';
import { ApiSession } from './api-session.js';
import { configureVirtualBox, equipmentOf } from './configure.js';
import { virtualBoxConsole } from './console.js';
import { virtualBoxExistence } from './existence.js';
import { LOGIN_RULE } from './forwards.js';
import { virtualBoxMedia } from './media.js';
import { virtualBoxDebugger } from './debug.js';
import { parseVersion, parseVmList } from './output.js';
import { virtualBoxExecution, virtualBoxPower } from './power.js';
import { virtualBoxRecorder } from './recorder.js';
import { hasTpmInSettings, settingsOf } from './settings-file.js';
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

export function createVirtualBoxDriver(spec: VirtualBoxSpec, context: DriverContext): Driver {
  const vm = new VirtualBoxVm(spec.uuid, context);
  const api = new ApiSession(spec.uuid, context.environment);
  return {
    power: virtualBoxPower(vm),
    snapshots: virtualBoxSnapshots(vm),
    ...virtualBoxConsole(vm, api),
    debug: virtualBoxDebugger(vm),
    recorder: virtualBoxRecorder(vm),
    existence: virtualBoxExistence(vm, spec.name),
    execution: virtualBoxExecution(vm),
    media: virtualBoxMedia(vm),
    configure: (change) => vm.exclusively(() => configureVirtualBox(vm, change)),
    addresses: () => guestAddresses(vm),
    details: async () => ({ hypervisor: 'virtualbox', uuid: spec.uuid, ...(await detailsOf(await vm.look())) }),
    // Only from the rule that the driver made itself. A port is never guessed from anyone else's.
    async forwardedPort(guestPort) {
      const { state, forwards } = await vm.look();
      const rule = forwards.find((each) => each.name === LOGIN_RULE && each.guestPort === guestPort);
      return state === 'running' ? rule?.hostPort : undefined;
    },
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

async function detailsOf(seen: Sighting): Promise<MachineReport['details']> {
  const { state, values, forwards } = seen;
  if (state === 'inaccessible' || state === 'absent') return { hypervisor_state: state };
  return {
    uuid: values.get('UUID') ?? '',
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
    firmware: values.get('firmware')?.startsWith('EFI') ? 'uefi' : 'bios',
    tpm: hasTpmInSettings(await settingsOf(seen)),
    ...describeEquipment(await equipmentOf(seen)),
    guest_additions: ADDITIONS_LEVELS[Number(values.get('GuestAdditionsRunLevel') ?? 0)] ?? 'none',
    guest_additions_run_level: Number(values.get('GuestAdditionsRunLevel') ?? 0),
    settings_file: values.get('CfgFile') ?? '',
  };
}
