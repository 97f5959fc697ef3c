// The machines that Vagrant, podman and OpenTofu provide, from their entries in the settings.
import { realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { NO_VM, type VagrantSpec } from '../../domain/host-tools/specs.js';
import type { MachineSpec } from '../../domain/machine.js';
import type { MachineEntry } from '../../domain/settings.js';
import { ifPresent } from '../../host/files.js';
import { resolvePath } from '../../host/local-file.js';
import { readVmId } from '../../machines/drivers/vagrant/marks.js';
import type { Session } from '../session.js';
import type { Workspace } from '../workspace.js';

export class HostToolMachines {
  constructor(
    private readonly session: Session,
    private readonly workspace: Workspace,
  ) {}

  /** Each has an identity before it exists, and keeps it when it is made again. */
  identityOf(entry: MachineEntry): string | undefined {
    const { podman, opentofu } = entry;
    const vagrant = this.vagrantOf(entry);
    if (vagrant) return `vagrant:${vagrant.dir}:${vagrant.name}`;
    if (podman) return `podman:${podman.container}`;
    const stack = opentofu && this.workspace.settings.opentofu[opentofu.stack];
    return stack && `opentofu:${realFolder(stack.dir, this.workspace)}:${opentofu.output}`;
  }

  /** The UUID of the VirtualBox VM that Vagrant has made for an entry. */
  uuidOf(entry: MachineEntry): string | undefined {
    const vagrant = this.vagrantOf(entry);
    return vagrant?.provider === 'virtualbox' ? readVmId(vagrant) : undefined;
  }

  /** `spec` with what its entry's host tool gives it. */
  complete(spec: MachineSpec, entry: MachineEntry): MachineSpec {
    const { podman, opentofu, os } = entry;
    if (podman) return { ...spec, driver: { kind: 'podman', ...podman }, shell: { kind: 'podman', ...podman } };
    if (opentofu && spec.shell) return { ...spec, opentofu, shell: { ...spec.shell, host: '' } as typeof spec.shell };
    const vagrant = this.vagrantOf(entry);
    if (!vagrant || !entry.vagrant) return spec;
    const { auth, fingerprint, allow_unencrypted: allowUnencrypted } = entry.vagrant;
    const isWindows = os === 'windows' || vagrant.communicator === 'winrm';
    const driver = { kind: 'virtualbox', uuid: this.uuidOf(entry) ?? NO_VM, name: spec.name } as const;
    return {
      ...spec,
      vagrant,
      driver: vagrant.provider === 'virtualbox' ? driver : undefined,
      shell: { kind: 'vagrant', os: isWindows ? 'windows' : undefined, auth, fingerprint, allowUnencrypted },
    };
  }

  private vagrantOf({ vagrant }: MachineEntry): VagrantSpec | undefined {
    if (!vagrant) return undefined;
    const { name, provider, env, communicator } = vagrant;
    const dir = realFolder(vagrant.dir, this.workspace);
    const marks = env?.VAGRANT_DOTFILE_PATH || this.session.variables.VAGRANT_DOTFILE_PATH || '.vagrant';
    return { dir, name, provider, env, communicator, data: join(resolve(dir, marks), 'machines', name, provider) };
  }
}

/** The same path under every link to it. The folder need not exist yet. */
export function realFolder(path: string, { folder }: Workspace): string {
  const absolute = resolvePath(path, realpathSync(folder));
  return ifPresent(() => realpathSync(absolute)) ?? absolute;
}
