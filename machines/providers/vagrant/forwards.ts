// A port of the host is only as good as the VM that holds it: Vagrant gives 2222 to whichever VM starts first.
import { machineFault, noAnswer } from '../../../domain/errors.js';
import { WINRM_PORTS } from '../../../domain/settings/login.js';
import type { DriverContext } from '../../context.js';
import type { Forward } from '../virtualbox/output.js';
import { VirtualBoxVm } from '../virtualbox/vm.js';
import type { Login } from './marks.js';

/** The TCP forwards of a VM. One that does not run holds no port, and is unreachable. */
export async function forwardsOf(uuid: string, context: DriverContext): Promise<Forward[]> {
  const { state, forwards } = await new VirtualBoxVm(uuid, context).look();
  if (state !== 'running') throw noAnswer(`${context.name} is not running.`);
  return forwards.filter(({ protocol }) => protocol === 'tcp');
}

/** The forward that leads to the guest's shell now, which a `vagrant reload` by hand may have moved. */
export function forwardFor(login: Login, forwards: Forward[], machine: string, platform = process.platform): Forward {
  const usable = forwards.filter(
    // On Windows these are the host's own WinRM, whatever VirtualBox was told to forward.
    ({ hostPort }) => platform !== 'win32' || !Object.values(WINRM_PORTS).includes(hostPort),
  );
  const guestPort = login.guestPort ?? forwards.find(({ hostPort }) => hostPort === login.port)?.guestPort;
  const leading = usable.filter((forward) => forward.guestPort === guestPort);
  const found = leading.find(({ hostPort }) => hostPort === login.port) ?? leading[0];
  if (found) return found;
  throw machineFault(
    `Vagrant gave ${login.host}:${login.port} for ${machine}, but that port does not lead to its VM, so nothing was ` +
      'sent to it. Correct the forwarded port in the Vagrantfile, then run vagrant_reload.',
  );
}
