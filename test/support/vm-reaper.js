// Usage: vm-reaper.js FOLDER [virtualbox]. When its input ends, it ends the VMs under FOLDER and removes FOLDER.
import { readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { identify, terminate } from '../../dist/host/primitives/processes.js';
import { hostEnvironmentOf } from '../../dist/host/primitives/programs.js';
import { within } from '../../dist/host/primitives/waiting.js';
import { createVirtualBoxDriver } from '../../dist/machines/providers/virtualbox/driver.js';
import { listVirtualBoxMachines } from '../../dist/machines/providers/virtualbox/list.js';

const [folder, hypervisor] = process.argv.slice(2);

await text(process.stdin);
// An installed VirtualBox runs its VMs set-uid, which hides them from the search below.
if (hypervisor === 'virtualbox') await powerOffVirtualBox().catch(() => undefined);
// A second round catches what was being started during the first.
for (let round = 0; round < 2; round++) {
  const pids = readdirSync('/proc').map(Number);
  const owned = pids.filter((pid) => pid > 0 && pid !== process.pid && isOwned(pid));
  await Promise.all(owned.flatMap((pid) => identify(pid) ?? []).map((known) => terminate(known, 0)));
}
rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
process.exit(0);

async function powerOffVirtualBox() {
  const environment = hostEnvironmentOf(process.env);
  for (const { uuid, name, running } of await listVirtualBoxMachines(environment)) {
    const driver = createVirtualBoxDriver({ kind: 'virtualbox', uuid, name }, { name, folder, environment });
    if (running) await within(15_000, driver.power.cutPower());
  }
}

/** A QEMU runs in its machine's folder. VirtualBox's service and its children carry their home in their environment. */
function isOwned(pid) {
  try {
    const name = readFileSync(`/proc/${pid}/comm`, 'utf8');
    if (name.startsWith('qemu-system')) return readlinkSync(`/proc/${pid}/cwd`).startsWith(`${folder}/`);
    if (hypervisor !== 'virtualbox' || !/^(VBox|VirtualBox|Xvfb)/.test(name)) return false;
    return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`VBOX_USER_HOME=${folder}/`);
  } catch {
    return false;
  }
}
