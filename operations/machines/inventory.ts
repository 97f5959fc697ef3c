// From what a user calls a machine to the machine: the settings' entries first, then what jobs have made, then
// VirtualBox's own list.
import { existsSync } from 'node:fs';
import { CheckrideError, type Problem } from '../../domain/errors.js';
import type { DriverSpec, MachineSpec, ShellSpec } from '../../domain/machine.js';
import { usesHttps, type MachineEntry } from '../../domain/settings.js';
import { suggestion } from '../../domain/spelling.js';
import { referencesIn, renderTemplate } from '../../domain/template.js';
import { clip } from '../../domain/text.js';
import { sha256 } from '../../host/files.js';
import { Listings, type Listing } from '../../host/listings.js';
import { resolvePath } from '../../host/local-file.js';
import { LOOPBACK } from '../../host/ports.js';
import { ownerOf } from '../../machines/drivers/vagrant/marks.js';
import type { ListedMachine } from '../../machines/drivers/virtualbox/index.js';
import { isOwnName } from '../../machines/drivers/virtualbox/names.js';
import { HostToolMachines } from '../host-tools/machines.js';
import type { Session } from '../session.js';
import type { Workspace } from '../workspace.js';
import { ephemeralSpec } from './offspring.js';
import { readAuthority, servicePort } from './winrm-entry.js';

const SHORTEST_UUID_PREFIX = 8;
const SSH_PORT = 22;
const ACCESS_ORDER = ['off', 'read', 'full'] as const;

export class Inventory {
  /** Passwords that the settings give in clear, by the secret name that stands for each in a machine's spec. */
  readonly literals = new Map<string, string>();
  /** What the steps of the plan that is being read will make. */
  private readonly expected = new Map<string, MachineSpec>();
  private readonly expectedVms: ListedMachine[] = [];
  private readonly refused = new Map<string, Problem[]>();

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

  /** An entry in the settings takes the place of a listing. One from another VirtualBox home is not this caller's. */
  private get listings(): Listing[] {
    return new Listings(this.session.home, this.workspace.project).all().filter(({ spec: { name, key, driver } }) => {
      if (this.entryNamed(name)) return false;
      if (driver?.kind !== 'virtualbox') return true;
      return key === keyOf(this.identityOfVm(name)) && this.entriesOf(phantom(name)).length === 0;
    });
  }

  /** The settings' names, those of what jobs have made, then the UUIDs of the other VirtualBox VMs. */
  async names(): Promise<string[]> {
    const made = this.listings.map(({ spec }) => spec);
    const isMade = (vm: ListedMachine): boolean => made.some(({ key }) => key === keyOf(this.identityOfVm(vm.name)));
    const strays = (await this.vms().catch(() => [])).filter((vm) => this.entriesOf(vm).length === 0 && !isMade(vm));
    return [
      ...this.entries.map(([name]) => name),
      ...made.filter(({ agents }) => this.session.audience === 'person' || agents !== 'off').map(({ name }) => name),
      ...strays.map(({ uuid }) => uuid),
    ];
  }

  entryNamed(typed: string): MachineEntry | undefined {
    return matchName(typed, Object.entries(this.workspace.settings.machines), ([name]) => name)[0]?.[1];
  }

  /** From now on the machine resolves to this, under all of its names. */
  expect(spec: MachineSpec): void {
    this.expected.set(spec.key, spec);
  }

  async expectVm(name: string, uuid = name): Promise<void> {
    if (!(await this.findVm(name))) this.expectedVms.push({ ...phantom(name), uuid });
  }

  /** From now on the name gives these problems, and no new one. */
  refuse(typed: string, problems: Problem[]): void {
    this.refused.set(typed, problems);
  }

  unseal(listing: Listing): MachineSpec {
    for (const [name, password] of new Listings(this.session.home, this.workspace.project).passwordsOf(listing))
      this.literals.set(name, password);
    return listing.spec;
  }

  /** Another machine's shell, with any password in clear as this machine's own, which a later edit leaves alone. */
  ownLogin(shell: ShellSpec | undefined, name: string): ShellSpec | undefined {
    const renamed = Object.entries(shell ?? {}).map(([field, value]: [string, unknown]) => {
      const isLiteral = typeof value === 'string' && referencesIn(value).some((each) => this.literals.has(each.name));
      if (!isLiteral) return [field, value];
      return [
        field,
        this.byName(
          renderTemplate(value, (each) => this.literals.get(each.name) ?? ''),
          `${name}/${field}`,
        ),
      ];
    });
    return shell && (Object.fromEntries(renamed) as ShellSpec);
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

  async findIfKnown(typed: string): Promise<MachineSpec | undefined> {
    const [expected] = matchName(typed, [...this.expected.values()], ({ name }) => name);
    const spec = expected && !this.entryNamed(typed) ? expected : await this.findPresent(typed);
    return spec && (this.expected.get(spec.key) ?? spec);
  }

  private async find(typed: string): Promise<MachineSpec> {
    const problems = this.refused.get(typed);
    if (problems) throw new CheckrideError('input', `"${typed}" cannot be made.`, problems);
    const spec = await this.findIfKnown(typed);
    if (spec) return spec;
    const known = [
      ...this.entries.map(([name]) => name),
      ...[...this.listings.map(({ spec }) => spec), ...(await this.vms())].map(({ name }) => name),
    ];
    const hint =
      suggestion(typed, [...new Set(known)]) || `Add it under "machines" in ${this.workspace.file ?? 'a checkride.yaml here'}.`;
    throw new CheckrideError('input', `There is no machine "${clip(typed, 100)}". ${hint}`);
  }

  private async findPresent(typed: string): Promise<MachineSpec | undefined> {
    const named = onlyOne(
      typed,
      matchName(typed, Object.entries(this.workspace.settings.machines), ([name]) => name),
      ([name]) => name,
    );
    if (named) return this.specOf(...named);
    const [listed] = matchName(typed, this.listings, ({ spec }) => spec.name);
    if (listed) return this.unseal(listed);
    const vm = await this.findVm(typed);
    if (!vm) {
      const byTool = matchName(
        typed,
        this.entries,
        ([, entry]) => entry.vagrant?.name ?? entry.podman?.container ?? '',
      );
      const provided = onlyOne(typed, byTool, ([name]) => name);
      return provided && this.specOf(...provided);
    }
    const made = this.listings.find(({ spec }) => spec.key === keyOf(this.identityOfVm(vm.name)));
    if (made) return this.unseal(made);
    return this.specOf(...(this.entriesOf(vm)[0] ?? [vm.name, { virtualbox: vm.uuid, agents: 'full' }]));
  }

  async specOf(name: string, entry: MachineEntry): Promise<MachineSpec> {
    const identity = await this.identityOf(name, entry);
    const driver = await this.driverOf(name, entry);
    const vagrantKey =
      driver?.kind === 'virtualbox' && identity.startsWith('virtualbox') && ownerOf(this.session.home, driver.uuid);
    const key = vagrantKey || keyOf(identity);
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
      disposable: !isProtected && (entry.disposable ?? entry.qemu?.disk !== undefined),
      protected: isProtected,
      agents: ACCESS_ORDER.find((access) => aliases.some((alias) => alias.agents === access)) ?? 'full',
    };
    return entry.ephemeral ? this.ephemeralOf(spec, entry) : this.hostTools.complete(spec, entry);
  }

  /** A clone holds what its source does, so it is as closed to agents. */
  private async ephemeralOf(own: MachineSpec, { ephemeral, ...entry }: MachineEntry): Promise<MachineSpec> {
    const { from, ...how } = ephemeral ?? {};
    if (from !== undefined && this.entryNamed(from)?.ephemeral)
      throw this.fault(`"${from}" is ephemeral too. Name a machine that lasts.`, own.name, 'ephemeral', 'from');
    const source = await (from === undefined ? this.specOf(own.name, entry) : this.find(from));
    const agents = ACCESS_ORDER.find((access) => access === own.agents || access === source.agents) ?? 'full';
    return ephemeralSpec(
      { ...own, agents },
      { ...how, source },
      { home: this.session.home.root, project: this.workspace.project },
    );
  }

  private identityOfVm(name: string): string {
    return `virtualbox:${this.session.environment.VBOX_USER_HOME ?? ''}:${name}`;
  }

  /** A VirtualBox VM is known by its name, which it has before it exists and keeps when it is made again. */
  private async identityOf(name: string, entry: MachineEntry): Promise<string> {
    const provided = this.hostTools.identityOf(entry);
    if (provided) return provided;
    if (entry.ephemeral) return `ephemeral:${this.workspace.project}:${name}`;
    if (entry.virtualbox !== undefined) {
      const vm = await this.vmOf(name, entry.virtualbox);
      const maker = this.entriesOf(vm).find(([, other]) => other.vagrant);
      return maker ? this.identityOf(...maker) : this.identityOfVm(vm.name);
    }
    if (entry.qemu) return `qemu:${this.workspace.project}:${name}`;
    const address = addressOf(entry);
    const isBehind = (other: MachineEntry): boolean =>
      other.qemu
        ? other.qemu.forwards.some(({ host }) => `${LOOPBACK}:${host}` === address) ||
          ((other.ssh ?? other.winrm)?.port !== undefined && addressOf(other) === address)
        : other.virtualbox !== undefined && !other.ephemeral && addressOf(other) === address;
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
    const { project, folder } = this.workspace;
    const shared_folders = qemu.shared_folders?.map((share) => ({ ...share, path: resolvePath(share.path, folder) }));
    const disk = qemu.disk && this.existingFile(qemu.disk, name, 'qemu', 'disk');
    return { kind: 'qemu', ...qemu, forwards, shared_folders, disk, project };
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
        : !entry.ephemeral && matchVm(entry.virtualbox, [vm]).length > 0,
    );
  }

  async vms(): Promise<ListedMachine[]> {
    this.virtualBoxVms ??= import('../../machines/drivers/virtualbox/index.js').then((virtualBox) =>
      virtualBox.listVirtualBoxMachines(this.session.environment),
    );
    return [...(await this.virtualBoxVms).filter(({ name }) => !isOwnName(name)), ...this.expectedVms];
  }

  private fault(message: string, ...path: string[]): CheckrideError {
    const place = this.workspace.locate?.(['machines', ...path]);
    return new CheckrideError('input', place ? `${place.file}:${place.line}: ${message}` : message, [
      { ...place, message },
    ]);
  }
}

function keyOf(identity: string): string {
  return sha256(identity).slice(0, 20);
}

function phantom(name: string): ListedMachine {
  return { name, uuid: name, accessible: true, running: false };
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
