// From what a user calls a machine to the machine: the settings' entries first, then VirtualBox's own list.
import { existsSync } from 'node:fs';
import { CheckrideError } from '../../domain/errors.js';
import type { DriverSpec, MachineSpec, ShellSpec } from '../../domain/machine.js';
import { usesHttps, type MachineEntry } from '../../domain/settings.js';
import { suggestion } from '../../domain/spelling.js';
import { referencesIn } from '../../domain/template.js';
import { clip } from '../../domain/text.js';
import { sha256 } from '../../host/files.js';
import { resolvePath } from '../../host/local-file.js';
import { LOOPBACK } from '../../host/ports.js';
import { ownerOf } from '../../machines/drivers/vagrant/marks.js';
import type { ListedMachine } from '../../machines/drivers/virtualbox/index.js';
import { HostToolMachines } from '../host-tools/machines.js';
import type { Session } from '../session.js';
import type { Workspace } from '../workspace.js';
import { readAuthority, servicePort } from './winrm-entry.js';

const SHORTEST_UUID_PREFIX = 8;
const SSH_PORT = 22;
const ACCESS_ORDER = ['off', 'read', 'full'] as const;

export class Inventory {
  /** Passwords that the settings give in clear, by the secret name that stands for each in a machine's spec. */
  readonly literals = new Map<string, string>();

  constructor(
    private readonly session: Session,
    private readonly workspace: Workspace,
    /** VirtualBox's list, once it has been asked for. */
    public virtualBoxVms?: Promise<ListedMachine[]>,
  ) {}

  private get hostTools(): HostToolMachines {
    return new HostToolMachines(this.session, this.workspace);
  }

  private get entries(): [string, MachineEntry][] {
    const entries = Object.entries(this.workspace.settings.machines);
    return entries.filter(([, entry]) => this.session.audience === 'person' || entry.agents !== 'off');
  }

  /** The settings' names, then the UUIDs of the VirtualBox VMs that have no entry. */
  async names(): Promise<string[]> {
    const strays = (await this.vms().catch(() => [])).filter((vm) => this.entriesOf(vm).length === 0);
    return [...this.entries.map(([name]) => name), ...strays.map(({ uuid }) => uuid)];
  }

  /** `use` is what the caller wants of it, which the machine's `agents` setting may refuse. */
  async resolve(typed: string, use: 'read' | 'act'): Promise<MachineSpec> {
    const spec = await this.find(typed);
    if (this.session.audience === 'agent' && spec.agents !== 'full' && (use === 'act' || spec.agents === 'off')) {
      const limit = spec.agents === 'off' ? 'closed to agents' : 'read-only for agents';
      throw new CheckrideError(
        'input',
        `"${spec.name}" is ${limit}. Only a person can change that, under "agents" in checkride.yaml.`,
      );
    }
    return spec;
  }

  private async find(typed: string): Promise<MachineSpec> {
    const named = onlyOne(
      typed,
      matchName(typed, Object.entries(this.workspace.settings.machines), ([name]) => name),
      ([name]) => name,
    );
    if (named) return this.specOf(...named);
    const vm = await this.findVm(typed);
    if (!vm) {
      const byTool = matchName(
        typed,
        this.entries,
        ([, entry]) => entry.vagrant?.name ?? entry.podman?.container ?? '',
      );
      const provided = onlyOne(typed, byTool, ([name]) => name);
      if (provided) return this.specOf(...provided);
      const known = [...this.entries.map(([name]) => name), ...(await this.vms()).map(({ name }) => name)];
      const hint =
        suggestion(typed, known) || `Add it under "machines" in ${this.workspace.file ?? 'a checkride.yaml here'}.`;
      throw new CheckrideError('input', `There is no machine "${clip(typed, 100)}". ${hint}`);
    }
    return this.specOf(...(this.entriesOf(vm)[0] ?? [vm.name, { virtualbox: vm.uuid, agents: 'full' }]));
  }

  private async specOf(name: string, entry: MachineEntry): Promise<MachineSpec> {
    const identity = await this.identityOf(name, entry);
    const driver = await this.driverOf(name, entry);
    const vagrantKey =
      driver?.kind === 'virtualbox' && identity.startsWith('virtualbox') && ownerOf(this.session.home, driver.uuid);
    const key = vagrantKey || sha256(identity).slice(0, 20);
    // The strictest entry speaks for a machine under all of its names, or a second name would be a way around it.
    const aliases = [entry];
    for (const [other, candidate] of Object.entries(this.workspace.settings.machines)) {
      const couldBind = other !== name && (candidate.protected || candidate.agents !== 'full');
      const isComparable = candidate.virtualbox === undefined || /^(virtualbox|vagrant)/.test(identity);
      if (couldBind && isComparable && (await this.identityOf(other, candidate).catch(() => '')) === identity)
        aliases.push(candidate);
    }
    const isProtected = aliases.some((alias) => alias.protected);
    const spec: MachineSpec = {
      name,
      key,
      driver,
      shell: (await this.guestControlOf(name, entry)) ?? this.shellOf(name, entry),
      keyboard: entry.keyboard === 'fr' && (entry.winrm ?? entry.os === 'windows') ? 'fr-windows' : entry.keyboard,
      disposable: !isProtected && (entry.disposable ?? entry.qemu !== undefined),
      protected: isProtected,
      agents: ACCESS_ORDER.find((access) => aliases.some((alias) => alias.agents === access)) ?? 'full',
    };
    return this.hostTools.complete(spec, entry);
  }

  /** A VirtualBox VM is known by its name, which it has before it exists and keeps when it is made again. */
  private async identityOf(name: string, entry: MachineEntry): Promise<string> {
    const provided = this.hostTools.identityOf(entry);
    if (provided) return provided;
    if (entry.virtualbox !== undefined) {
      const vm = await this.vmOf(name, entry.virtualbox);
      const maker = this.entriesOf(vm).find(([, other]) => other.vagrant);
      return maker
        ? this.identityOf(...maker)
        : `virtualbox:${this.session.environment.VBOX_USER_HOME ?? ''}:${vm.name}`;
    }
    if (entry.qemu) return `qemu:${this.workspace.project}:${name}`;
    const address = addressOf(entry);
    const isBehind = (other: MachineEntry): boolean =>
      other.qemu
        ? other.qemu.forwards.some(({ host }) => `${LOOPBACK}:${host}` === address) ||
          ((other.ssh ?? other.winrm)?.port !== undefined && addressOf(other) === address)
        : other.virtualbox !== undefined && addressOf(other) === address;
    const owner = Object.entries(this.workspace.settings.machines).find(([, other]) => isBehind(other));
    return owner ? this.identityOf(...owner) : `address:${address}`;
  }

  private async driverOf(
    name: string,
    { virtualbox, qemu, ssh, winrm }: MachineEntry,
  ): Promise<DriverSpec | undefined> {
    if (virtualbox !== undefined) {
      const vm = await this.vmOf(name, virtualbox);
      return { kind: 'virtualbox', uuid: vm.uuid, name: vm.name };
    }
    if (!qemu) return undefined;
    const port = (ssh ?? winrm)?.port;
    const isForwarded = port === undefined || qemu.forwards.some(({ host }) => host === port);
    const forwards = isForwarded
      ? qemu.forwards
      : [...qemu.forwards, { host: port, guest: winrm ? servicePort(winrm) : SSH_PORT }];
    return { kind: 'qemu', ...qemu, forwards, disk: this.existingFile(qemu.disk, name, 'qemu', 'disk') };
  }

  private shellOf(name: string, { ssh, winrm, os, qemu }: MachineEntry): ShellSpec | undefined {
    if (winrm) return this.winRmOf(name, winrm);
    if (!ssh) return undefined;
    return {
      ...ssh,
      kind: 'ssh',
      os: os === 'windows' ? os : undefined,
      host: ssh.host ?? LOOPBACK,
      port: ssh.port ?? (qemu && ssh.host === undefined ? undefined : SSH_PORT),
      key: ssh.key && this.existingFile(ssh.key, name, 'ssh', 'key'),
      password: this.byName(ssh.password, `${name}/password`),
      passphrase: this.byName(ssh.passphrase, `${name}/passphrase`),
    };
  }

  private async guestControlOf(
    name: string,
    { guestcontrol, virtualbox, os }: MachineEntry,
  ): Promise<ShellSpec | undefined> {
    if (!guestcontrol || virtualbox === undefined) return undefined;
    return {
      kind: 'guestcontrol',
      os: os === 'windows' ? os : undefined,
      uuid: (await this.vmOf(name, virtualbox)).uuid,
      user: guestcontrol.user,
      password: this.byName(guestcontrol.password, `${name}/password`) ?? '',
    };
  }

  private winRmOf(name: string, entry: NonNullable<MachineEntry['winrm']>): ShellSpec {
    const ca = entry.ca && readAuthority(this.existingFile(entry.ca, name, 'winrm', 'ca'));
    if (entry.ca && !ca)
      throw this.fault(`${entry.ca} holds no certificate. Give a PEM or DER file.`, name, 'winrm', 'ca');
    return {
      kind: 'winrm',
      os: 'windows',
      host: entry.host ?? LOOPBACK,
      port: entry.port ?? servicePort(entry),
      user: entry.user,
      password: this.byName(entry.password, `${name}/password`) ?? '',
      auth: entry.auth,
      tls: usesHttps(entry) ? { ca, fingerprint: entry.fingerprint } : undefined,
      allowUnencrypted: entry.allow_unencrypted,
    };
  }

  /** Keeps a literal password out of the job's history by turning it into a secret. */
  private byName(value: string | undefined, purpose: string): string | undefined {
    if (!value || referencesIn(value).some(({ namespace }) => namespace === 'secrets')) return value;
    const name = `login-${sha256(purpose).slice(0, 12)}`;
    this.literals.set(name, value);
    return `{{secrets.${name}}}`;
  }

  private existingFile(path: string, machine: string, ...keys: string[]): string {
    const absolute = resolvePath(path, this.workspace.folder);
    if (existsSync(absolute)) return absolute;
    throw this.fault(
      `There is no file ${absolute}. Correct the path, which is relative to the settings file.`,
      machine,
      ...keys,
    );
  }

  private async vmOf(machine: string, typed: string): Promise<ListedMachine> {
    const vm = await this.findVm(typed);
    if (vm) return vm;
    const hint =
      suggestion(
        typed,
        (await this.vms()).map(({ name }) => name),
      ) || 'It lists none, or is not installed: run checkride doctor.';
    throw this.fault(`VirtualBox has no VM "${typed}". ${hint}`, machine, 'virtualbox');
  }

  private async findVm(typed: string): Promise<ListedMachine | undefined> {
    return onlyOne(typed, matchVm(typed, await this.vms()), ({ name, uuid }) => `${name} (${uuid})`);
  }

  private entriesOf(vm: ListedMachine): [string, MachineEntry][] {
    return Object.entries(this.workspace.settings.machines).filter(([, entry]) =>
      entry.virtualbox === undefined
        ? this.hostTools.uuidOf(entry) === vm.uuid
        : matchVm(entry.virtualbox, [vm]).length > 0,
    );
  }

  vms(): Promise<ListedMachine[]> {
    return (this.virtualBoxVms ??= import('../../machines/drivers/virtualbox/index.js').then((virtualBox) =>
      virtualBox.listVirtualBoxMachines(this.session.environment),
    ));
  }

  private fault(message: string, ...path: string[]): CheckrideError {
    const place = this.workspace.locate?.(['machines', ...path]);
    return new CheckrideError('input', place ? `${place.file}:${place.line}: ${message}` : message, [
      { ...place, message },
    ]);
  }
}

function addressOf({ ssh, winrm }: MachineEntry): string | undefined {
  const shell = ssh ?? winrm;
  const port = shell?.port ?? (winrm ? servicePort(winrm) : SSH_PORT);
  const host = shell?.host?.toLowerCase() ?? LOOPBACK;
  return shell && `${['localhost', '::1'].includes(host) ? LOOPBACK : host}:${port}`;
}

/** An exact name wins over one in another letter case. */
function matchName<Item>(typed: string, items: Item[], nameOf: (item: Item) => string): Item[] {
  const exact = items.filter((item) => nameOf(item) === typed);
  const folded = (name: string): string => name.normalize().toLowerCase();
  return exact.length > 0 ? exact : items.filter((item) => folded(nameOf(item)) === folded(typed));
}

function matchVm(typed: string, vms: ListedMachine[]): ListedMachine[] {
  const named = matchName(typed, vms, ({ name }) => name);
  const prefix = typed.toLowerCase().replace(/^\{|\}$/g, '');
  return named.length > 0 || prefix.length < SHORTEST_UUID_PREFIX
    ? named
    : vms.filter(({ uuid }) => uuid.startsWith(prefix));
}

function onlyOne<Item>(typed: string, found: Item[], describe: (item: Item) => string): Item | undefined {
  if (found.length <= 1) return found[0];
  throw new CheckrideError(
    'input',
    `"${typed}" could be ${found.map(describe).join(' or ')}. Give the exact name or the UUID.`,
  );
}
