// Looks for machines without starting one, and without running a Vagrantfile, which is code.
import { readFileSync } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import { globSync } from 'tinyglobby';
import { messageOf } from '../../domain/errors.js';
import { vagrantName } from '../../domain/host-tools/settings.js';
import type { HostEnvironment } from '../../domain/machine.js';
import { listIfPresent, readIfPresent } from '../../host/files.js';
import { isOwnName } from '../../machines/drivers/virtualbox/names.js';
import { parseVmInfo } from '../../machines/drivers/virtualbox/output.js';
import { patiently, vboxManage } from '../../machines/drivers/virtualbox/vboxmanage.js';

export type Found = { name: string } & (
  | { kind: 'vagrant'; dir: string; machine: string; isWindows: boolean; id?: string }
  | { kind: 'virtualbox'; vm: string; isWindows: boolean; ssh?: number; winrm?: number }
  | { kind: 'qemu'; disk: string }
);

const SEARCH = { deep: 3, ignore: ['**/node_modules/**'], followSymbolicLinks: false, expandDirectories: false };
const DEFINITION = /\.vm\.define[\s(]+(?:"([^"]*)"|'([^']*)'|:(\w+))?/g;

export async function discover(
  folder: string,
  environment: HostEnvironment,
): Promise<{ found: Found[]; notes: string[] }> {
  const notes: string[] = [];
  const search = (pattern: string): string[] => globSync(pattern, { ...SEARCH, cwd: folder }).sort();
  const vagrants = search('**/[Vv]agrantfile').flatMap((file) => vagrantMachines(folder, file, notes));
  const disks = search('**/*.qcow2').map((disk): Found => ({ kind: 'qemu', name: parse(disk).name, disk }));
  const owned = vagrants.map((each) => ('id' in each ? each.id : undefined));
  const vms = await virtualBoxMachines(environment, owned).catch((error: unknown) => {
    notes.push(`VirtualBox's VMs were left out: ${messageOf(error)}`);
    return [];
  });
  return { found: [...vagrants, ...vms, ...disks], notes };
}

function vagrantMachines(folder: string, file: string, notes: string[]): Found[] {
  const dir = dirname(file);
  const source = readFileSync(join(folder, file), 'utf8').replace(/^\s*#.*$/gm, '');
  const definitions = [...source.matchAll(DEFINITION)];
  const common = source.slice(0, definitions[0]?.index);
  const written = new Map(
    definitions.map((match, index) => [
      match[1] ?? match[2] ?? match[3] ?? '',
      common + source.slice(match.index, definitions[index + 1]?.index),
    ]),
  );
  const isName = (name: string): boolean => vagrantName.safeParse(name).success;
  const marks = join(folder, dir, '.vagrant', 'machines');
  const isComputed = ![...written.keys()].every(isName);
  if (isComputed) notes.push(`${file} computes some names. Compare the settings with "vagrant status".`);
  const names = written.size === 0 ? ['default'] : [...written.keys(), ...(isComputed ? listIfPresent(marks) : [])];
  return [...new Set(names)].filter(isName).map((machine) => ({
    ...{ kind: 'vagrant', dir, machine },
    name: machine === 'default' ? basename(join(folder, dir)) : machine,
    isWindows: /\.(communicator|guest)\s*=\s*["':](winrm|winssh|windows)/.test(written.get(machine) ?? common),
    id: readIfPresent(join(marks, machine, 'virtualbox', 'id'))
      ?.toString()
      .trim(),
  }));
}

async function virtualBoxMachines(environment: HostEnvironment, owned: (string | undefined)[]): Promise<Found[]> {
  const { listVirtualBoxMachines } = await import('../../machines/drivers/virtualbox/index.js');
  const listed = await listVirtualBoxMachines(environment);
  const found: Found[] = [];
  for (const { name, uuid, accessible } of listed) {
    if (!accessible || isOwnName(name) || owned.includes(uuid)) continue;
    const ask = (): Promise<string> =>
      vboxManage(environment, ['showvminfo', uuid, '--machinereadable'], { doing: `describe ${name}` });
    const { values, forwards } = parseVmInfo(await patiently(ask));
    const portTo = (guest: number): number | undefined =>
      forwards.find(({ protocol, guestPort }) => protocol === 'tcp' && guestPort === guest)?.hostPort;
    const vm = listed.filter((other) => other.name === name).length > 1 ? uuid : name;
    const isWindows = /windows/i.test(values.get('ostype') ?? '');
    found.push({ kind: 'virtualbox', name, vm, isWindows, ssh: portTo(22), winrm: portTo(5985) });
  }
  return found;
}
