// Holds a plan's `mechanic` goals against the settings: the folder that each is given, and what it may build.
import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { Problem } from '../../domain/errors.js';
import type { GoldenImage } from '../../domain/machine/machine.js';
import type { DraftStep } from '../../domain/plan/draft.js';
import type { AllowedPaths } from '../../domain/settings/access.js';
import { actionsGrantedTo } from '../../domain/steps/host-programs/grants.js';
import { objectionTo } from '../../host/primitives/allowed-paths.js';
import { realFolder, resolvePath } from '../../host/primitives/local-file.js';
import { goldenImage } from '../machines/catalogue.js';
import { DefinedMachines } from '../vagrant/defined-machines.js';
import type { Workspace } from '../workspace.js';

export class StagePreparation {
  /** Absent if the plan has no mechanic's goal. */
  images?: Record<string, GoldenImage>;
  readonly defined: DefinedMachines;
  private readonly creations = new Map<DraftStep, DraftStep[]>();
  private readonly granted = new Map<DraftStep, string[]>();

  /** `fill` puts a step's variables into a text. */
  constructor(
    private readonly workspace: Workspace,
    private readonly problems: Problem[],
    private readonly fill: (step: DraftStep, written: string) => string,
    private readonly allowed?: AllowedPaths,
  ) {
    this.defined = new DefinedMachines(workspace);
  }

  /** Call it for every step before any machine is looked up, because it adds entries to the workspace's settings. */
  add(step: DraftStep): void {
    const { action } = step;
    if (action.kind !== 'mechanic') return;
    const dir = this.folderOf(step);
    const objection = action.folder === undefined ? undefined : objectionTo(dir, this.allowed);
    if (objection) return this.complain(step, objection.message);
    if (!existsSync(join(dir, sep)))
      return this.complain(step, `There is no folder ${dir}. Make it, or correct "folder".`);
    const inFolder = this.defined.namesIn(dir);
    const hasNoEntries = Object.keys(this.workspace.settings.machines).length === 0;
    const needsDefault = !action.creates && (action.folder !== undefined || hasNoEntries) && inFolder.length === 0;
    const defines = action.defines ?? (needsDefault ? ['default'] : []);
    for (const name of defines)
      if (!this.defined.define(name, dir))
        this.complain(step, `There is a machine "${name}" already. Give "defines" another name for the new one.`);
    const named = action.machines?.map((name) => this.fill(step, name));
    const implied = action.folder === undefined ? [] : inFolder;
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
    return step.action.kind === 'mechanic' ? actionsGrantedTo(step.action).map((action) => ({ ...step, action })) : [];
  }

  private complain({ place }: DraftStep, message: string): void {
    this.problems.push({ ...place, message });
  }
}
