// What a campaign runs on: two QEMU guests behind relays that can be cut, and an entry that each job gets a new clone of.
import { EngineRecords } from '../../dist/host/stores/engine-records.js';
import { Home } from '../../dist/host/stores/home.js';
import { openGuestSession } from '../support/guest-session.js';
import { unusedPort } from '../support/ports.js';
import { practiceVm } from '../support/practice-vm.js';
import { Project } from '../support/project.js';
import { startProxy } from '../support/proxy.js';

// QEMU forwards the port on 127.0.0.1, so the relay takes the same one on another address of loopback.
const RELAY_HOST = '127.0.0.2';
// A connection that NAT accepted as its guest went down stays open and silent.
const IMPATIENT = ['-oConnectTimeout=30', '-oServerAliveInterval=20'];
export const CLONE = 'clone';

export async function buildStage(bin) {
  const { disk, user, key } = await practiceVm();
  const qemu = { disk, memory: 256, network: 'isolated' };
  const [guests, machines] = [{}, { [CLONE]: { qemu, ssh: { user, key }, ephemeral: true } }];
  for (const name of ['one', 'two']) {
    const port = await unusedPort();
    machines[name] = { qemu, ssh: { host: RELAY_HOST, port, user, key } };
    guests[name] = { relay: await startProxy(port, { host: RELAY_HOST, port }), run: runner({ port, user, key }) };
  }
  const project = new Project({ machines });
  project.bin = bin ?? project.bin;
  const stage = {
    ...{ project, guests, records: new EngineRecords(new Home(project.home)) },
    tearDown: () => Promise.all([project.dispose(), ...Object.values(guests).map(({ relay }) => relay.stop())]),
  };
  const started = await Promise.all(Object.keys(guests).map((machine) => project.fly({ machine, steps: ['start'] })));
  const failed = started.find(({ status }) => status !== 'SUCCESS');
  if (failed) throw await stage.tearDown().then(() => new Error(failed.outcome));
  return stage;
}

/** Through OpenSSH's own client and past the relay, so that no count relies on the product. */
function runner(login) {
  return async (command) => {
    const session = await openGuestSession({ ...login, options: IMPATIENT });
    return session.run(command).finally(session.close);
  };
}
