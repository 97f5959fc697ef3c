// examples/mission on two real QEMU guests.
import { cpSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { practiceVm } from '../support/practice-vm.js';
import { Project, until } from '../support/project.js';

const EXAMPLE = join(import.meta.dirname, '../../examples/mission');
const CLIENT = readFileSync(join(EXAMPLE, 'client.sh'), 'utf8');
const SLOW = 400_000;
const NOTHING = { guests: 0, switches: 0, files: [], ports: [] };
const project = new Project();

beforeAll(async () => {
  const { disk, key } = await practiceVm();
  cpSync(EXAMPLE, project.folder, { recursive: true });
  symlinkSync(disk, join(project.folder, 'guest.qcow2'));
  symlinkSync(key, join(project.folder, 'id_ed25519'));
});
afterAll(() => project.dispose());

/** The command lines of the processes that work in a machine's or a network's folder. */
function processes() {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const isOurs = readlinkSync(`/proc/${pid}/cwd`).startsWith(join(project.home, 'machines'));
      return isOurs ? readFileSync(`/proc/${pid}/cmdline`, 'utf8') || [] : [];
    } catch {
      return [];
    }
  });
}

const accepts = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(Boolean(socket.destroy())));
    socket.on('error', () => resolve(false));
  });

/** What the host has of the guests. `ports` are those that led to them. */
async function traces(ports) {
  const guests = processes().filter((line) => line.includes('qemu-system')).length;
  const open = await Promise.all(ports.map(accepts));
  return {
    guests,
    switches: processes().length - guests,
    files: readdirSync(project.home, { recursive: true }).filter((name) => /\.(qcow2|sock|port)$/.test(name)),
    ports: ports.filter((_, index) => open[index]),
  };
}

/** The guests are gone by the verdict. Their switch ends by itself, a moment after its last guest. */
async function expectNoTrace(ports) {
  expect({ ...(await traces(ports)), switches: 0 }).toEqual(NOTHING);
  await until('the switch to end', () => processes().length === 0, 15_000);
}

async function forwardedPorts() {
  const infos = await Promise.all(['server', 'client'].map((vm_name) => project.call('vm_info', { vm_name })));
  return infos.flatMap(({ details }) => /:(\d+) -> 22\b/.exec(details.forwards ?? '')?.[1] ?? []).map(Number);
}

const familyOf = (job) => [job, ...project.events(job, 'child.started').flatMap(({ child }) => familyOf(child))];
const hasPrinted = (job, op) => familyOf(job).some((each) => project.output(each, op).includes('held'));
const start = async () => (await project.call('job_start', { plan_path: 'mission.yaml' })).job_id;

async function cancel(job_id) {
  await project.call('job_control', { job_id, action: 'cancel' });
  return project.settled(job_id);
}

test('the client gets its answer across the private network, and nothing is left', { timeout: SLOW }, async () => {
  const status = await project.settled(await start());
  expect(status).toMatchObject({ status: 'SUCCESS', verified: true, checks: [{ passed: true }, { passed: true }] });
  expect(status.checks[0].actual).toMatch(/^[\da-f-]{36}$/);
  expect(status.children.map(({ name, role }) => `${name} ${role}`)).toEqual([
    'stage mechanic',
    'server pilot',
    'client pilot',
  ]);
  await expectNoTrace([]);
});

test('cancelled as its guests are cloned, it leaves nothing', { timeout: SLOW }, async () => {
  const job = await start();
  const isCloning = (each) => project.events(each, 'step.started').some(({ title }) => title === 'start');
  await until('the first clone', () => familyOf(job).some(isCloning));
  expect(await cancel(job)).toMatchObject({ status: 'CANCELLED', outcome: 'Cancelled at step 1 (stage).' });
  await expectNoTrace([]);
});

// To keep a stage from ending under the cancel, the client is made to hang at one of its calls.
const HANG = 'echo held; sleep 600';
test.each([
  [
    'its guests boot',
    'step 1 (stage)',
    CLIENT,
    async () => (await traces([])).files.filter((name) => name.endsWith('.port')).length === 2,
  ],
  ['it installs', 'step 2 (parallel server, client)', HANG, (job) => hasPrinted(job, '2-1')],
  ['it checks', 'check 1', `[ -e called ] && { ${HANG}; }; touch called`, (job) => hasPrinted(job, 'checks.1-1')],
])('cancelled as %s, it leaves no VM, disk, port or process', { timeout: SLOW }, async (_, place, client, isThere) => {
  project.write('client.sh', client);
  const job = await start();
  await until(place, () => isThere(job), SLOW);
  const ports = await forwardedPorts();
  const before = await traces(ports);
  expect([before.guests, before.ports.length, before.switches > 0, before.files.length > 0]).toEqual([
    2,
    2,
    true,
    true,
  ]);
  expect(await cancel(job)).toMatchObject({
    status: 'CANCELLED',
    outcome: expect.stringContaining(`Cancelled at ${place}`),
  });
  await expectNoTrace(ports);
  expect((await project.call('vm_list')).machines.map(({ state }) => state)).toEqual(['absent', 'absent']);
});
