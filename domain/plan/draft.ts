// A plan as it was read: its includes are inlined, and each step still knows its place in its file.
import type { Problem } from '../errors.js';
import type { Place } from '../schema/document.js';
import type { Action } from '../steps/index.js';
import type { Header } from './header.js';
import type { Crew, PlanSource, Section } from './plan.js';
import type { StepOptions } from './step-syntax.js';

export interface PlanFile {
  /** How messages name it. */
  name: string;
  /** Tells the same file under two names, for cycles. */
  identity: string;
  folder: string;
  text: string;
}

export type OpenFile = (path: string, folder: string) => PlanFile;

export interface DraftStep extends StepOptions {
  path: string;
  action: Action;
  folder: string;
  place: Partial<Place>;
  machinePlace: Partial<Place>;
  /** The variables that the matrices above it set. */
  vars?: Record<string, string>;
  branches?: DraftBranch[];
}

export interface DraftBranch extends Record<Section, DraftStep[]> {
  name: string;
  role: Crew;
  vars?: Record<string, string>;
  deadline?: string;
  fail_fast?: boolean;
  /** It is lent all of its parent's machines, and not only those that it names. */
  hasAllMachines?: boolean;
}

export interface DraftVariable {
  /** `null` when the plan leaves it for the caller to give. */
  value: string | null;
  folder: string;
  place: Place;
}

export interface Draft extends Record<Section, DraftStep[]> {
  header: Header;
  vars: Map<string, DraftVariable>;
  /** Names that unreadable steps meant to save, so that one slip is not reported again at each use. */
  savedByBrokenSteps: string[];
  problems: Problem[];
  sources?: PlanSource[];
}

export function emptyDraft(): Draft {
  return { header: {}, vars: new Map(), steps: [], checks: [], finally: [], savedByBrokenSteps: [], problems: [] };
}
