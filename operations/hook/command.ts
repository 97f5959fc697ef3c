import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { specIfSound } from '../../blackbox/spec.js';
import type { MachineSpec } from '../../domain/machine.js';
import { rawCallsIn, type RawCall } from '../../domain/raw-commands.js';
import { Fence } from '../../host/fence.js';
import { listIfPresent, readIfPresent } from '../../host/files.js';
import { resolveLinks } from '../../host/links.js';
import { resolvePath } from '../../host/local-file.js';
import { readVmId } from '../../machines/drivers/vagrant/marks.js';
import { holderOf } from '../machines/direct.js';
import { defineOperation } from '../operation.js';
import type { Session } from '../session.js';

interface Held {
  job: string;
  machine: MachineSpec;
  /** Its VirtualBox name and UUID, in lower case. */
  aliases: string[];
}

/** These take no machine, and so no machine's lock. */
const HARMLESS = /^(box|cloud|global-status|help|init|list-commands|login|plugin|validate|version)$/;

export const hookCommand = defineOperation({
  name: 'hook_command',
  effect: 'read',
  description: 'Say whether the shell command on standard input aims VBoxManage or vagrant at a leased machine.',
  input: z.strictObject({ command: z.string() }),
  handle: async ({ command }, { session }) => {
    const calls = rawCallsIn(command);
    const held = calls.length > 0 ? await heldMachines(session) : [];
    const hit = held.find((each) => calls.some((call) => isAimedAt(each, call, session.cwd)));
    const objection =
      hit &&
      `${hit.machine.name} is held by Checkride job ${hit.job}, and this command would act behind its back or take its lock. ` +
        'To look, use vm_info or vm_screenshot. To act, steer the job, take it over with job_control, or wait for its end.';
    return { objection: objection ?? null };
  },
  format: ({ objection }) => objection ?? 'No objection.',
  standing: ({ objection }) => (objection ? 'blocked' : 'ok'),
});

async function heldMachines(session: Session): Promise<Held[]> {
  const { home, environment } = session;
  const leases = listIfPresent(home.path('machines')).flatMap((key) => {
    const job =
      existsSync(join(home.machineFolder(key), 'lease.json')) && new Fence(home.machineFolder(key)).read().holder;
    const machines = job ? Object.values(specIfSound(home.jobFolder(job))?.site.machines ?? {}) : [];
    const machine = machines.find((each) => each.key === key);
    return job && machine && holderOf(session, machine) ? { job, machine } : [];
  });
  if (leases.length === 0) return [];
  const { listVirtualBoxMachines } = await import('../../machines/drivers/virtualbox/index.js');
  const listed = await listVirtualBoxMachines(environment).catch(() => []);
  return leases.map(({ job, machine }) => {
    const { driver, vagrant } = machine;
    const own = driver?.kind === 'virtualbox' ? [driver.uuid, vagrant ? readVmId(vagrant) : driver.name] : [];
    const vms = listed.filter(({ uuid, name }) => own.includes(uuid) || own.includes(name));
    const aliases = [...own, ...vms.flatMap(({ uuid, name }) => [uuid, name])];
    return { job, machine, aliases: aliases.flatMap((alias) => alias?.toLowerCase() ?? []) };
  });
}

function isAimedAt({ machine, aliases }: Held, { program, args, folders }: RawCall, cwd: string): boolean {
  if (program === 'vboxmanage')
    return args.some((word) => aliases.includes(word.toLowerCase().replace(/^--\w+=|^\{|\}$/g, '')));
  const [verb, ...words] = args.filter((word) => !word.startsWith('-'));
  if (verb === undefined || HARMLESS.test(verb) || args.some((word) => /^(-h|--help)$/.test(word))) return false;
  const dir = vagrantFolderFrom(folders.reduce((from, folder) => resolvePath(folder, from), cwd));
  if (dir === undefined) return false;
  const marks = join(dir, '.vagrant', 'machines');
  const idOf = (name: string): string =>
    readIfPresent(join(marks, name, 'virtualbox', 'id'))
      ?.toString()
      .trim() ?? '';
  const known = listIfPresent(marks);
  const isHere = machine.vagrant && relative(machine.vagrant.dir, dir) === '';
  const own = isHere ? machine.vagrant?.name : known.find((name) => aliases.includes(idOf(name)));
  // With no machine named, Vagrant takes all of the folder's.
  return own !== undefined && (words.includes(own) || !words.some((word) => known.includes(word)));
}

function vagrantFolderFrom(folder: string): string | undefined {
  if (['Vagrantfile', 'vagrantfile'].some((name) => existsSync(join(folder, name)))) return resolveLinks(folder);
  return dirname(folder) === folder ? undefined : vagrantFolderFrom(dirname(folder));
}
