// From what a user calls a machine to the machine: the settings' entries first, then what jobs have made, then
// VirtualBox's own list.
import { AccessDenied } from '../../domain/access.js';
import { CheckrideError, type Problem } from '../../domain/errors.js';
import type { DriverSpec, MachineSpec } from '../../domain/machine.js';
import type { MachineEntry } from '../../domain/settings.js';
import { suggestion } from '../../domain/spelling.js';
import { clip } from '../../domain/text.js';
import { sha256 } from '../../host/files.js';
import { Listings, Trash, type Listing } from '../../host/listings.js';
import { LOOPBACK } from '../../host/ports.js';
import { ownerOf } from '../../machines/drivers/vagrant/marks.js';
import type { ListedMachine } from '../../machines/drivers/virtualbox/index.js';
import { isOwnName } from '../../machines/drivers/virtualbox/names.js';
import { HostToolMachines } from '../host-tools/machines.js';
import type { Session } from '../session.js';
import type { Workspace } from '../workspace.js';
import { addressOf, EntryReader } from './entry-reader.js';
import { matchName, matchVm, onlyOne } from './matching.js';
import { ephemeralSpec, strictest } from './offspring.js';

export class Inventory {
  readonly reader: EntryReader;
  /** What the steps of the plan that is being read will make. */
  private readonly expected = new Map<string, MachineSpec>();
  private readonly expectedVms: ListedMachine[] = [];
  private readonly refused = new Map<string, Problem[]>();

  constructor(
    private readonly session: Session,
    private readonly workspace: Workspace,
    /** VirtualBox's list, once it has been asked for. */
    public virtualBoxVms?: Promise<ListedMachine[]>,
  ) {
    this.reader = new EntryReader(workspace);
  }

  get literals(): Map<string, string> {
    return this.reader.literals;
  }

  private get hostTools(): HostToolMachines {
    return new HostToolMachines(this.session, this.workspace);
  }

  /** A VirtualBox VM that the project neither names nor made may be another project's, so no token reaches it. */
  private get reachesStrays(): boolean {
    return !this.session.grant;
  }

  private get entries(): [string, MachineEntry][] {
    const entries = Object.entries(this.workspace.settings.machines);
    return entries.filter(([name, entry]) => this.session.sees(name, entry.agents));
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
    if (this.session.pin) return [this.session.pin.name];
    const made = this.listings.map(({ spec }) => spec);
    const isMade = (vm: ListedMachine): boolean => made.some(({ key }) => key === keyOf(this.identityOfVm(vm.name)));
    const strays = (this.reachesStrays ? await this.vms().catch(() => []) : []).filter(
      (vm) => this.entriesOf(vm).length === 0 && !isMade(vm),
    );
    return [
      ...this.entries.map(([name]) => name),
      ...made.filter(({ name, agents }) => this.session.sees(name, agents)).map(({ name }) => name),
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

  /** `use` is what the caller wants of it, which the machine's `agents` setting may refuse. */
  async resolve(typed: string, use: 'read' | 'act'): Promise<MachineSpec> {
    const { pin } = this.session;
    if (pin && (await this.findIfKnown(typed))?.key !== pin.key)
      throw new AccessDenied(
        'forbidden',
        `This server is only for ${pin.name}, so it cannot use "${clip(typed, 100)}".`,
      );
    const spec = await this.find(typed);
    if (this.session.audience === 'agent' && spec.agents !== 'full' && (use === 'act' || spec.agents === 'off')) {
      const limit = spec.agents === 'off' ? 'closed to agents' : 'read-only for agents';
      throw new AccessDenied(
        'forbidden',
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
      ...[...this.listings.map(({ spec }) => spec), ...(this.reachesStrays ? await this.vms() : [])].map(
        ({ name }) => name,
      ),
    ];
    const hint =
      this.trashHint(typed) ||
      suggestion(typed, [...new Set(known)]) ||
      `Add it under "machines" in ${this.workspace.file ?? 'a checkride.yaml here'}.`;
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
    if (listed?.spec.driver?.kind === 'qemu') return this.unseal(listed);
    const vm = await this.findVm(typed);
    if (!vm) {
      if (listed) return this.unseal(listed);
      const byTool = matchName(
        typed,
        this.entries,
        ([, entry]) => entry.vagrant?.name ?? entry.podman?.container ?? '',
      );
      const provided = onlyOne(typed, byTool, ([name]) => name);
      return provided && this.specOf(...provided);
    }
    const made = this.listings.find(({ spec }) => spec.key === keyOf(this.identityOfVm(vm.name)));
    const [entry] = this.entriesOf(vm);
    if (made && !entry) return this.unseal(made);
    if (!entry && !this.reachesStrays && !this.expectedVms.includes(vm))
      throw new AccessDenied(
        'forbidden',
        `"${clip(typed, 100)}" is not a machine of this project. vm_list shows them.`,
      );
    return this.specOf(...(entry ?? [vm.name, { virtualbox: vm.uuid, agents: 'full' }]));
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
      shell: this.reader.shellOf(name, entry, driver),
      keyboard: entry.keyboard === 'fr' && (entry.winrm ?? entry.os === 'windows') ? 'fr-windows' : entry.keyboard,
      disposable: !isProtected && (entry.disposable ?? entry.qemu?.disk !== undefined),
      protected: isProtected,
      agents: strictest(aliases),
    };
    return entry.ephemeral ? this.ephemeralOf(spec, entry) : this.hostTools.complete(spec, entry);
  }

  /** A clone holds what its source does, so it is as closed to agents. */
  private async ephemeralOf(own: MachineSpec, { ephemeral, ...entry }: MachineEntry): Promise<MachineSpec> {
    const { from, ...how } = ephemeral ?? {};
    if (from !== undefined && this.entryNamed(from)?.ephemeral)
      throw this.reader.fault(`"${from}" is ephemeral too. Name a machine that lasts.`, own.name, 'ephemeral', 'from');
    const source = await (from === undefined ? this.specOf(own.name, entry) : this.find(from));
    return ephemeralSpec(
      { ...own, agents: strictest([own, source]) },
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

  private async driverOf(name: string, entry: MachineEntry): Promise<DriverSpec | undefined> {
    const { virtualbox } = entry;
    if (virtualbox !== undefined) {
      const vm = await this.vmOf(name, virtualbox);
      return { kind: 'virtualbox', uuid: vm.uuid, name: vm.name };
    }
    return this.reader.qemuOf(name, entry);
  }

  private async vmOf(machine: string, typed: string): Promise<ListedMachine> {
    const vm = await this.findVm(typed);
    if (vm) return vm;
    const hint =
      this.trashHint(machine) ||
      suggestion(
        typed,
        (await this.vms()).map(({ name }) => name),
      ) ||
      'It lists none, or is not installed: run checkride doctor.';
    throw this.reader.fault(`VirtualBox has no VM "${typed}". ${hint}`, machine, 'virtualbox');
  }

  private trashHint(typed: string): string {
    const trash = new Trash(this.session.home, this.workspace.project).all();
    return matchName(typed, trash, ({ spec }) => spec.name).length > 0
      ? 'It is in the trash, and machine_recover brings it back.'
      : '';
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
}

function keyOf(identity: string): string {
  return sha256(identity).slice(0, 20);
}

function phantom(name: string): ListedMachine {
  return { name, uuid: name, accessible: true, running: false };
}
