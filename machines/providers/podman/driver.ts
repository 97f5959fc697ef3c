// A container has power and nothing else: no screen, keyboard or snapshots.
import { machineFault, messageOf } from '../../../domain/errors.js';
import type { PodmanSpec } from '../../../domain/providers/specs.js';
import type { PowerState } from '../../../domain/machine/machine.js';
import type { DriverContext } from '../../context.js';
import type { Driver } from '../../driver.js';
import { podman } from './program.js';

interface Inspected {
  Id: string;
  ImageName: string;
  State: { Status: string };
}

const STATES: Record<string, PowerState> = {
  running: 'running',
  paused: 'paused',
  stopping: 'changing',
  removing: 'changing',
};
const PULL_MS = 15 * 60_000;
// The first process of a container gets no signal that it does not handle, so a bare `sleep` would not stop.
const IDLE = ['sh', '-c', 'trap "exit 0" TERM; while :; do sleep 3600 & wait $!; done'];

export function createPodmanDriver(spec: PodmanSpec, { environment }: DriverContext): Driver {
  const { container, image, options = [], command = IDLE } = spec;
  const act = async (verb: string, ...flags: string[]): Promise<void> =>
    void (await podman(environment, [verb, ...flags, container], `${verb} ${container}`));

  async function inspect(): Promise<Inspected | undefined> {
    try {
      const output = await podman(environment, ['container', 'inspect', container], `inspect ${container}`);
      return (JSON.parse(output) as Inspected[])[0];
    } catch (error) {
      if (/no such container/i.test(messageOf(error))) return undefined;
      throw error;
    }
  }

  async function state(): Promise<PowerState> {
    const found = await inspect();
    return found ? (STATES[found.State.Status] ?? 'off') : 'absent';
  }

  async function create(): Promise<void> {
    if (image === undefined) {
      const fix = 'Create it, or add an "image" to its entry in checkride.yaml.';
      throw machineFault(`podman has no container "${container}". ${fix}`);
    }
    const args = ['create', '--name', container, ...options, image, ...command];
    await podman(environment, args, `create ${container}`, PULL_MS);
  }

  async function stop(...flags: string[]): Promise<void> {
    if ((await state()) === 'paused') await act('unpause');
    if (!['off', 'absent'].includes(await state())) await act('stop', ...flags);
  }

  return {
    power: {
      state,
      start: async () => {
        const status = (await inspect())?.State.Status;
        if (status === undefined) await create();
        if (status !== 'running') await act(status === 'paused' ? 'unpause' : 'start');
      },
      pressPowerButton: () => stop(),
      cutPower: () => stop('--time', '0'),
    },
    details: async () => {
      const found = await inspect();
      const facts = found && { id: found.Id.slice(0, 12), image: found.ImageName };
      return { hypervisor: 'podman', hypervisor_state: found?.State.Status ?? 'not_created', container, ...facts };
    },
    close: () => Promise.resolve(),
  };
}
