// The machines that a mechanic's Vagrantfile is to define, which have no entry in the settings.
import type { MachineSpec } from '../../domain/machine/machine.js';
import { realFolder } from '../../host/primitives/local-file.js';
import { settingsSchema } from '../settings.js';
import type { Workspace } from '../workspace.js';

export class DefinedMachines {
  private readonly folders = new Map<string, string>();

  constructor(private readonly workspace: Workspace) {}

  /** The entries whose Vagrantfile is in this folder. */
  namesIn(dir: string): string[] {
    const entries = Object.entries(this.workspace.settings.machines);
    return entries.flatMap(([name, { vagrant }]) =>
      vagrant && realFolder(vagrant.dir, this.workspace) === dir ? name : [],
    );
  }

  /** Adds its entry to the workspace's settings. Returns false if the name is taken. */
  define(name: string, dir: string): boolean {
    const { machines } = this.workspace.settings;
    if (this.folders.get(name) === dir) return true;
    if (Object.keys(machines).some((taken) => taken.toLowerCase() === name.toLowerCase())) return false;
    Object.assign(machines, settingsSchema.parse({ machines: { [name]: { vagrant: { dir, name } } } }).machines);
    this.folders.set(name, dir);
    return true;
  }

  /** No person has named a defined machine's Vagrantfile, so it waits for one whoever wrote it. */
  mark(spec: MachineSpec): MachineSpec {
    return spec.vagrant && this.folders.has(spec.name)
      ? { ...spec, vagrant: { ...spec.vagrant, unlisted: true } }
      : spec;
  }
}
