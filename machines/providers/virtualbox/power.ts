import { machineFault, messageOf } from '../../../domain/errors.js';
import { pollUntil } from '../../../host/primitives/waiting.js';
import type { Power } from '../../driver.js';
import type { Execution } from '../../build-roles.js';
import { claimPorts } from './forwards.js';
import { wasMadeHere } from './names.js';
import { patiently } from './vboxmanage.js';
import { LONG_CALL_MS, type Sighting, type VirtualBoxVm } from './vm.js';

const RELEASE_TIMEOUT_MS = 60_000;

export function virtualBoxPower(vm: VirtualBoxVm): Power {
  return {
    state: async () => (await vm.look()).state,
    start: () => vm.exclusively(() => bringToRunning(vm)),
    pressPowerButton: () =>
      vm.exclusively(() =>
        whenIn(vm, ['running'], () => vm.run(['controlvm', vm.uuid, 'acpipowerbutton'], 'press the power button of')),
      ),
    cutPower: () =>
      vm.exclusively(async () => {
        await endProcess(vm);
        await whenIn(vm, ['saved'], () => vm.run(['discardstate', vm.uuid], 'discard the saved state of'));
      }),
  };
}

export function virtualBoxExecution(vm: VirtualBoxVm): Execution {
  return {
    pause: () => vm.exclusively(() => whenIn(vm, ['running'], () => vm.run(['controlvm', vm.uuid, 'pause'], 'pause'))),
    reset: async () =>
      void (await vm.exclusively(() => vm.run(['controlvm', vm.uuid, 'reset'], 'reset', { onTimeout: 'unknown' }))),
  };
}

export async function bringToRunning(vm: VirtualBoxVm): Promise<void> {
  const seen = await vm.settled();
  const before = seen.state;
  if (before === 'off' || before === 'saved') await claimPorts(vm, seen);
  if (before === 'running') return;
  if (before === 'crashed') await endProcess(vm);
  const start = () => vm.run(['startvm', vm.uuid, '--type', 'headless'], 'start', { timeoutMs: LONG_CALL_MS });
  await whenIn(vm, ['off', 'saved'], start).catch(async (error: unknown) => {
    // As with QEMU's `accel: auto`, software is better than nothing. Only a VM of our own making is changed for it.
    if (!messageOf(error).includes('VERR_SUP_DRIVERLESS') || !wasMadeHere(seen, vm.context)) throw error;
    await endProcess(vm);
    await vm.change(['modifyvm', vm.uuid, '--vm-execution-engine', 'interpreter'], 'configure');
    await whenIn(vm, ['off'], start);
  });
  await whenIn(vm, ['paused'], () => vm.run(['controlvm', vm.uuid, 'resume'], 'resume'));
  const { state, values } = await vm.settled();
  if (state === 'running') return;
  throw machineFault(
    `"${vm.context.name}" does not run: VirtualBox reports "${values.get('VMState')}". ` +
      `See VBox.log in ${values.get('LogFldr')}.`,
  );
}

/** Leaves a saved state alone. */
export async function endProcess(vm: VirtualBoxVm): Promise<void> {
  const powerOff = () => vm.run(['controlvm', vm.uuid, 'poweroff'], 'cut the power of', { timeoutMs: 120_000 });
  await whenIn(vm, ['running', 'paused', 'crashed'], powerOff);
  // The state turns off before the VM's process lets go of its lock.
  const isReleased = async (): Promise<boolean> => !(await vm.settled()).values.get('SessionName');
  if (await pollUntil(isReleased, { forMs: RELEASE_TIMEOUT_MS, firstPauseMs: 50 })) return;
  throw machineFault(
    `VirtualBox still holds "${vm.context.name}" a minute after its power was cut. Close its window, then try again.`,
  );
}

/** A failure does not count once the VM has left these states, as when the guest has just powered itself off. */
async function whenIn(vm: VirtualBoxVm, states: Sighting['state'][], act: () => Promise<unknown>): Promise<void> {
  const applies = async (): Promise<boolean> => states.includes((await vm.settled()).state);
  await patiently(async () => {
    try {
      if (await applies()) await act();
    } catch (error) {
      if (await applies()) throw error;
    }
  });
}
