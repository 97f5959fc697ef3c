// Holds a plan's `mechanic` goals against the settings: the folder that each is given, and what it may build.
import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { Problem } from '../../domain/errors.js';
import type { GoldenImage, MachineSpec } from '../../domain/machine/machine.js';
import type { DraftStep } from '../../domain/plan/draft.js';
import type { AllowedPaths } from '../../domain/settings/access.js';
import type { Action } from '../../domain/steps/index.js';
import { objectionTo } from '../../host/primitives/allowed-paths.js';
import { realFolder, resolvePath } from '../../host/primitives/local-file.js';
import { goldenImage } from '../machines/catalogue.js';
import { settingsSchema } from '../settings.js';
import type { Workspace } from '../workspace.js';

export class StagePreparation {
  /** Absent if the plan has no mechanic's goal. */
  images?: Record<string, GoldenImage>;
  /** The folder of each Vagrant machine that has no entry in the settings. */
  private readonly defined = new Map<string, string>();
  private readonly creations = new Map<DraftStep, DraftStep[]>();
  private readonly granted = new Map<DraftStep, string[]>();

  /** `fill` puts a step's variables into a text. */
  constructor(
    private readonly workspace: Workspace,
    private readonly problems: Problem[],
    private readonly fill: (step: DraftStep, written: string) => string,
    private readonly allowed?: AllowedPaths,
  ) {}

  /** Call it for every step before any machine is looked up, because it adds entries to the workspace's settings. */
  add(step: DraftStep): void {
    const { action } = step;
    if (action.kind !== 'mechanic') return;
    const dir = this.folderOf(step);
    const objection = action.folder === undefined ? undefined : objectionTo(dir, this.allowed);
    if (objection) return this.complain(step, objection.message);
    if (!existsSync(join(dir, sep)))
      return this.complain(step, `There is no folder ${dir}. Make it, or correct "folder".`);
    const entries = Object.entries(this.workspace.settings.machines);
    const inFolder = entries.filter(([, { vagrant }]) => vagrant && realFolder(vagrant.dir, this.workspace) === dir);
    const isMeantForVagrant = !action.creates && (action.folder !== undefined || entries.length === 0);
    const defines = action.defines ?? (isMeantForVagrant && inFolder.length === 0 ? ['default'] : []);
    for (const name of defines) this.define(step, name, dir);
    const named = action.machines?.map((name) => this.fill(step, name));
    const implied = action.folder === undefined ? [] : inFolder.map(([name]) => name);
    const created = Object.entries(action.creates ?? {}).map(([name, how]) => [this.fill(step, name), how] as const);
    this.granted.set(step, [...(named ?? implied), ...defines, ...created.map(([name]) => name)]);
    this.creations.set(
      step,
      created.map(([machine, how]) => ({ ...step, machine, action: { kind: 'create', ...how } })),
    );
    // Each login becomes its machine's, where a password is a secret.
    if (action.creates) step.action = { ...action, creates: Object.fromEntries(created.map(([name]) => [name, {}])) };
    const catalogue = Object.keys(this.workspace.settings.images);
    this.images = Object.fromEntries(catalogue.map((name) => [name, goldenImage(this.workspace, name)]));
  }

  /** A `create` step for each machine that a goal is to make, so that the job expects it as it would for that step. */
  creationsOf(step: DraftStep): DraftStep[] {
    return this.creations.get(step) ?? [];
  }

  folderOf(step: DraftStep): string {
    const written = step.action.kind === 'mechanic' ? step.action.folder : undefined;
    return realFolder(written === undefined ? '.' : resolvePath(this.fill(step, written), step.folder), this.workspace);
  }

  /** The machines that a goal is given, besides its step's own. */
  machinesOf(step: DraftStep): string[] {
    return this.granted.get(step) ?? [];
  }

  /** A step for each build and stack that a goal is given, so that the job freezes them as it would for those steps. */
  grantsOf(step: DraftStep): DraftStep[] {
    if (step.action.kind !== 'mechanic') return [];
    const { builds = [], stacks = [] } = step.action;
    const actions: Action[] = [
      ...builds.map((build) => ({ kind: 'packer', build }) as const),
      ...stacks.map((stack) => ({ kind: 'opentofu', command: 'apply', stack }) as const),
    ];
    return actions.map((action) => ({ ...step, action }));
  }

  /** No person has named a defined machine's Vagrantfile, so it waits for one whoever wrote it. */
  mark(spec: MachineSpec): MachineSpec {
    return spec.vagrant && this.defined.has(spec.name)
      ? { ...spec, vagrant: { ...spec.vagrant, unlisted: true } }
      : spec;
  }

  private define(step: DraftStep, name: string, dir: string): void {
    const { machines } = this.workspace.settings;
    if (this.defined.get(name) === dir) return;
    if (Object.keys(machines).some((taken) => taken.toLowerCase() === name.toLowerCase()))
      return this.complain(step, `There is a machine "${name}" already. Give "defines" another name for the new one.`);
    Object.assign(machines, settingsSchema.parse({ machines: { [name]: { vagrant: { dir, name } } } }).machines);
    this.defined.set(name, dir);
  }

  private complain({ place }: DraftStep, message: string): void {
    this.problems.push({ ...place, message });
  }
}
