import type { Action } from '../action.js';
import type { Place } from '../document.js';
import type { PreflightMode } from '../preflight.js';
import type { PlanSource } from '../replay/healing.js';
import type { CheckpointPolicy } from '../rewind/automatic.js';
import type { WatchdogSettings } from '../watchdog/settings.js';

export const PLAN_LIMITS = {
  steps: 20_000,
  includeDepth: 16,
  files: 1000,
  valueBytes: 64 * 1024,
  textBytes: 4 * 1024 * 1024,
  children: 256,
  generations: 4,
};
export const DEFAULT_DEADLINE = '12h';

export const SECTIONS = ['steps', 'checks', 'finally'] as const;
export type Section = (typeof SECTIONS)[number];
/** A pilot acts inside machines, and a mechanic builds them. */
export type Crew = 'pilot' | 'mechanic';
export type When = 'always' | 'failed' | 'succeeded';

export interface Step {
  /** Its place in the plan: `3`, `5.2` inside an include, `checks.1`, `finally.1`. */
  path: string;
  title: string;
  action: Action;
  /** The name of a machine of the job. Absent when the action needs none. */
  machine?: string;
  timeout_ms?: number;
  when?: When;
  /** The folders against which its host paths are tried, in order. */
  folders?: string[];
  /** Who has already confirmed what this step would destroy. */
  confirmed_by?: string;
  /** What it is for, in words. */
  intent?: string;
  /** For a step that is not in the plan: the pilot or person who called for it, and the call's id. */
  by?: string;
  call?: string;
  /** Where it is written, in a plan that heals. */
  place?: Partial<Place>;
  /** For a `jobs` step: one for each child job. */
  branches?: Branch[];
}

/** What a child job flies. The rest of its plan is its parent's. */
export interface Branch extends Record<Section, Step[]>, Pick<Plan, 'name' | 'fail_fast'> {
  role: Crew;
  /** The machines that it is lent. Absent for all of its parent's. */
  machines?: string[];
  /** The id of the host on which it flies, if that is not its parent's. */
  host?: string;
  /** Those that a matrix sets for it. */
  vars?: Record<string, string>;
  deadline_ms?: number;
}

/** A plan as a job freezes it: includes flattened, variables settled, every step with its machine. */
export interface Plan extends Record<Section, Step[]> {
  name: string;
  /** The file it was read from, if any. */
  source?: string;
  vars: Record<string, string>;
  deadline_ms: number;
  on_blocked: 'wait' | 'fail';
  /** The first failed check ends the others. */
  fail_fast?: boolean;
  /** `false` keeps its screens from being recorded. */
  record?: boolean;
  /** The checks are also tried before the steps. */
  prove?: boolean;
  /** How often the whole is run again after a fault of the infrastructure. */
  retries?: number;
  after_host_reboot?: 'go_back' | 'fail';
  preflight?: PreflightMode;
  watchdog?: WatchdogSettings;
  /** Present if a model is to heal its steps. */
  heal?: { sources: PlanSource[] };
  checkpoints?: CheckpointPolicy;
}

/** The steps that the job itself runs. */
export function ownSteps<Item>(plan: Record<Section, Item[]>): Item[] {
  return [...plan.steps, ...plan.checks, ...plan.finally];
}

/** Its own steps, each followed by those of its child jobs. */
export function allSteps<Item extends { branches?: Record<Section, Item[]>[] }>(plan: Record<Section, Item[]>): Item[] {
  return ownSteps(plan).flatMap((step) => [step, ...(step.branches ?? []).flatMap(allSteps)]);
}

export function countChecks(plan: Plan): number {
  return allSteps(plan).filter((step) => step.action.kind === 'check').length;
}

/**
 * The checks that judge a pilot's claim: the `check` steps that follow its step directly and, if nothing else follows,
 * the plan's own. A pilot is never sent back across another step, such as a reboot, which its repair would escape.
 */
export function judgesOf(plan: Plan, pilot: Step): Step[] {
  const rest = plan.steps.slice(plan.steps.findIndex(({ path }) => path === pilot.path) + 1);
  const other = rest.findIndex(({ action }) => action.kind !== 'check');
  return other < 0 ? [...rest, ...plan.checks.filter(({ branches }) => !branches)] : rest.slice(0, other);
}

/** How a sentence names a step: `step 3`, `check 1`, `clean-up step 2`. */
export function stepLabel(path: string): string {
  if (path.startsWith('before.')) return `${stepLabel(path.slice('before.'.length))}, before the steps`;
  if (path.startsWith('back.')) return `going back to ${stepLabel(path.slice('back.'.length))}`;
  if (path.startsWith('manual.')) return `manual step ${path.slice('manual.'.length)}`;
  if (path.startsWith('checkpoint.')) return `checkpoint ${path.split('.')[1]}`;
  if (path.startsWith('rewind.')) return `rewind step ${path.slice('rewind.'.length)}`;
  if (path.startsWith('checks.')) return `check ${path.slice('checks.'.length)}`;
  return path.startsWith('finally.') ? `clean-up step ${path.slice('finally.'.length)}` : `step ${path}`;
}
