// A job freezes its machines when it starts, also those that its own steps will make or recover. This works them out.
import type { ActionOf } from '../../domain/action.js';
import { CheckrideError, isKind, type Problem } from '../../domain/errors.js';
import type { MachineSpec } from '../../domain/machine.js';
import type { DraftStep } from '../../domain/plan/draft.js';
import type { MachineEntry } from '../../domain/settings.js';
import { QEMU_DEFAULTS } from '../../domain/vm/equipment.js';
import { formatReference, renderTemplate } from '../../domain/template.js';
import { clip } from '../../domain/text.js';
import { Trash } from '../../host/listings.js';
import { findOneFile } from '../../host/local-file.js';
import { isOwnName } from '../../machines/drivers/virtualbox/names.js';
import { findVBoxManage } from '../../machines/drivers/virtualbox/vboxmanage.js';
import { allowedPathsOf } from '../access/folders.js';
import type { Session } from '../session.js';
import type { Workspace } from '../workspace.js';
import { goldenImage } from './catalogue.js';
import { addressOf } from './entry-reader.js';
import type { Inventory } from './inventory.js';
import { hypervisorOf, loginOnClone, strictest } from './offspring.js';
import { settleShare } from './shares.js';

type Create = ActionOf<'create'>;

const PLAIN_NAME = /^[A-Za-z0-9]([\w. -]{0,58}\w)?$/;
const UUID_LIKE = /^[\da-f]{8}-?[\da-f]{4}/i;
const ENTRY_KEYS = ['ssh', 'winrm', 'guestcontrol', 'keyboard', 'disposable'] as const;

export class Foresight {
  /** Those of the step that is being read. */
  private vars: Record<string, string> = {};

  constructor(
    private readonly session: Session,
    private readonly workspace: Workspace,
    private readonly inventory: Inventory,
    private readonly varsOf: (step: DraftStep) => Record<string, string>,
  ) {}

  /** Tells the inventory what is to come, and settles the steps' shared folders. */
  async read(steps: DraftStep[]): Promise<Problem[]> {
    const problems: Problem[] = [];
    for (const step of steps) {
      this.vars = this.varsOf(step);
      await this.readStep(step).catch((error: unknown) => {
        if (!isKind(error, 'input')) throw error;
        const found = error.problems.length > 0 ? error.problems : [{ ...step.place, message: error.message }];
        problems.push(...found);
        // One slip is not reported again at each use of the machine.
        if (step.action.kind !== 'configure' && step.machine) this.inventory.refuse(this.fill(step.machine), found);
      });
    }
    return problems;
  }

  private async readStep(step: DraftStep): Promise<void> {
    const { action, folder, machine } = step;
    if ((action.kind === 'create' || action.kind === 'configure') && action.shared_folders) {
      const shared_folders = action.shared_folders.map((share) =>
        settleShare({ ...share, path: this.fill(share.path) }, folder, this.session, this.workspace),
      );
      step.action = { ...action, shared_folders };
    }
    if (machine === undefined) return;
    if (action.kind === 'recover' || action.kind === 'purge') await this.expectFromTrash(this.fill(machine), action.id);
    if (step.action.kind !== 'create') return;
    await this.expectCreated(this.fill(machine), step.action, folder);
    // The login is now the machine's, where a password has become a secret.
    const { ssh, winrm, guestcontrol, ...rest } = step.action;
    step.action = rest;
  }

  private async expectCreated(typed: string, action: Create, folder: string): Promise<void> {
    const { inventory } = this;
    const named = inventory.entryNamed(typed);
    if (named?.virtualbox !== undefined && !named.ephemeral) await inventory.expectVm(named.virtualbox);
    const known = await inventory.findIfKnown(typed);
    if (known?.ephemeral ?? known?.vagrant) return;
    const source = action.clone === undefined ? undefined : await inventory.resolve(this.fill(action.clone), 'act');
    if (source && source.key === known?.key)
      throw refusal(`"${typed}" cannot be a clone of itself. Give the clone another name.`);
    const hypervisor = this.chooseHypervisor(action, [known, source]);
    const isDeclared = known && !known.listed && inventory.entryNamed(known.name);
    const stray = ENTRY_KEYS.find((key) => isDeclared && action[key] !== undefined);
    if (stray) throw refusal(`"${typed}" has an entry in checkride.yaml. Put "${stray}" there.`);
    const spec = isDeclared
      ? known
      : await this.describe(known?.name ?? typed, hypervisor, action, { folder, known, source });
    if (spec.driver?.kind === 'virtualbox') requirePlainName(spec.driver.name);
    const sources = { machines: { ...known?.sources?.machines }, images: { ...known?.sources?.images } };
    if (source && action.clone)
      sources.machines[this.fill(action.clone)] = { ...source, shell: undefined, sources: undefined };
    if (action.image) sources.images[this.fill(action.image)] = goldenImage(this.workspace, this.fill(action.image));
    inventory.expect({ ...byName(spec), sources });
  }

  private chooseHypervisor(
    { hypervisor, network, guestcontrol }: Create,
    kin: (MachineSpec | undefined)[],
  ): 'virtualbox' | 'qemu' {
    const machines = kin.filter((machine) => machine !== undefined);
    const chosen =
      hypervisor ?? machines.map(hypervisorOf)[0] ?? (findVBoxManage(this.session.environment) ? 'virtualbox' : 'qemu');
    const other = machines.find((machine) => hypervisorOf(machine) !== chosen);
    if (other)
      throw refusal(
        `"${other.name}" is a ${hypervisorOf(other)} machine, and this one would be on ${chosen}. Change one of them.`,
      );
    if (chosen === 'virtualbox' && network === 'isolated')
      throw refusal('Only QEMU has "network: isolated". Remove it, or add "hypervisor: qemu".');
    if (chosen === 'qemu' && guestcontrol) throw refusal('Only VirtualBox has "guestcontrol". Use "ssh" or "winrm".');
    return chosen;
  }

  /** The old machine's guards hold until it is replaced, so the step's own `disposable` has no part here. */
  private async describe(
    name: string,
    hypervisor: 'virtualbox' | 'qemu',
    action: Create,
    { folder, known, source }: { folder: string; known?: MachineSpec; source?: MachineSpec },
  ): Promise<MachineSpec> {
    const { inventory } = this;
    requirePlainName(name);
    if (hypervisor === 'virtualbox') await inventory.expectVm(name);
    const { ssh, winrm, guestcontrol, os, keyboard } = JSON.parse(JSON.stringify(action), (_, value: unknown) =>
      typeof value === 'string' ? this.fill(value) : value,
    ) as Create;
    const allowed = allowedPathsOf(this.session, this.workspace);
    // A key that the settings name may log in to a new machine too. Its content goes nowhere.
    const forLogins = allowed && { ...allowed, withheld: [] };
    const entry: MachineEntry = {
      ...(hypervisor === 'qemu' ? { qemu: { ...QEMU_DEFAULTS, forwards: [] } } : { virtualbox: name }),
      ssh: ssh && { ...ssh, key: ssh.key && findOneFile(ssh.key, [folder], forLogins) },
      winrm: winrm && { ...winrm, ca: winrm.ca && findOneFile(winrm.ca, [folder], forLogins) },
      ...{ guestcontrol, os, keyboard, disposable: known?.disposable ?? false, agents: strictest([known, source]) },
    };
    this.refuseSecondWayIn(entry);
    const spec = await inventory.specOf(name, entry);
    const login = ssh ?? winrm;
    const hasAddress = login && (login.host ?? login.port) !== undefined;
    const inherited = source ? inventory.reader.ownLogin(source.shell, name) : known?.shell;
    const shell =
      hasAddress || (!spec.shell && !source) ? (spec.shell ?? inherited) : loginOnClone(spec.shell ?? inherited, spec);
    return { ...spec, shell, keyboard: spec.keyboard ?? (source ?? known)?.keyboard, listed: true };
  }

  /** A new machine whose login leads to a guarded one would be a way around its guard. */
  private refuseSecondWayIn(entry: MachineEntry): void {
    const login = entry.ssh ?? entry.winrm;
    if (this.session.audience !== 'agent' || (login?.host ?? login?.port) === undefined) return;
    const isGuarded = (other: MachineEntry): boolean =>
      other.agents !== 'full' && addressOf(other) === addressOf(entry);
    if (Object.values(this.workspace.settings.machines).some(isGuarded))
      throw refusal(`${addressOf(entry)} is the address of a machine on which agents may not act. Choose another.`);
  }

  private async expectFromTrash(typed: string, id: string | undefined): Promise<void> {
    const { inventory } = this;
    const isMeant = ({ name, driver }: MachineSpec): boolean =>
      [name, driver?.kind === 'virtualbox' ? driver.name : name].some(
        (each) => each.toLowerCase() === typed.toLowerCase(),
      );
    const entry = new Trash(this.session.home, this.workspace.project)
      .all()
      .find((each) => isMeant(each.spec) && each.id === (id ?? each.id));
    const driver = entry?.spec.ephemeral ? undefined : entry?.spec.driver;
    if (driver?.kind === 'virtualbox') await inventory.expectVm(driver.name, driver.uuid);
    const known = await inventory.findIfKnown(typed);
    const isDeclared = known && inventory.entryNamed(known.name);
    const spec = entry && !isDeclared && !known?.listed ? inventory.unseal(entry) : known;
    if (!spec)
      throw refusal(
        `The trash has no "${clip(typed, 100)}"${id ? ` with the id ${id}` : ''}. machine_trash lists what it has.`,
      );
    inventory.expect(byName(spec));
  }

  /** Fills in the variables, and leaves what is known only later. */
  private fill(template: string): string {
    return renderTemplate(
      template,
      (reference) =>
        (reference.namespace === 'vars' ? this.vars[reference.name] : undefined) ?? formatReference(reference),
    );
  }
}

/** A VirtualBox VM that is made again or recovered has another UUID than it has now. */
function byName(spec: MachineSpec): MachineSpec {
  const { driver, shell } = spec;
  if (driver?.kind !== 'virtualbox' || driver.name.startsWith('-')) return spec;
  const uuid = driver.name;
  return { ...spec, driver: { ...driver, uuid }, shell: shell?.kind === 'guestcontrol' ? { ...shell, uuid } : shell };
}

function requirePlainName(name: string): void {
  if (PLAIN_NAME.test(name) && !UUID_LIKE.test(name) && !isOwnName(name)) return;
  throw refusal(
    `"${clip(name, 100)}" cannot name a new machine. Use up to 60 letters, digits, spaces, "_", "." and "-", and no UUID.`,
  );
}

function refusal(message: string): CheckrideError {
  return new CheckrideError('input', message);
}
