// Reads a plan and the files that it includes into one flat draft, gathering every problem on the way.
import { z } from 'zod';
import type { Action } from '../action.js';
import { isMapping, readDocument, type Place, type SourceDocument } from '../document.js';
import { CheckrideError, messageOf, type Problem } from '../errors.js';
import { flag, identifier, text, timeLimit } from '../fields.js';
import { budgetSchema } from '../pilot/schemas.js';
import { checkAgainst, type Path, type SchemaProblem } from '../schema-problems.js';
import { stringsIn } from '../template.js';
import { formatBytes } from '../text.js';
import { watchdogSchema } from '../watchdog/settings.js';
import { PLAN_LIMITS, type Section } from './plan.js';
import { readCheck, readStep, type StepOptions } from './step-syntax.js';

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
}

export interface DraftVariable {
  /** `null` when the plan leaves it for the caller to give. */
  value: string | null;
  folder: string;
  place: Place;
}

const list = z.array(z.unknown()).nullable().optional();
const headerSchema = z.strictObject({
  version: z.literal('1').optional(),
  name: text.max(200).optional(),
  description: z.string().optional(),
  machine: text.optional(),
  vars: z.record(identifier, z.string().nullable()).nullable().optional(),
  deadline: timeLimit.optional(),
  on_blocked: z.enum(['wait', 'fail']).optional(),
  budget: budgetSchema.optional(),
  record: flag.optional(),
  watchdog: watchdogSchema.optional(),
  steps: list,
  checks: list,
  finally: list,
});

type Header = z.infer<typeof headerSchema>;

export interface Draft extends Record<Section, DraftStep[]> {
  header: Header;
  vars: Map<string, DraftVariable>;
  /** Names that unreadable steps meant to save, so that one slip is not reported again at each use. */
  savedByBrokenSteps: string[];
  problems: Problem[];
}

/** What an include hands down to the steps of its file. */
interface Scope {
  section: Section;
  prefix: string;
  inherited: Pick<DraftStep, 'machine' | 'timeout' | 'when'> & { machinePlace?: Place };
  chain: string[];
}

/** `machine` takes the place of the plan's own default. */
export function readDraft(file: PlanFile, open: OpenFile, machine?: string): Draft {
  const reader = new DraftReader(open);
  reader.draft.header = reader.readFile(file, { section: 'steps', prefix: '', inherited: { machine }, chain: [] });
  return reader.draft;
}

export function emptyDraft(): Draft {
  return { header: {}, vars: new Map(), steps: [], checks: [], finally: [], savedByBrokenSteps: [], problems: [] };
}

class DraftReader {
  readonly draft = emptyDraft();
  private files = 0;
  private steps = 0;
  private textBytes = 0;
  private overLimit = false;

  constructor(private readonly open: OpenFile) {}

  readFile(file: PlanFile, outer: Scope): Header {
    const document = readDocument(file.text, file.name);
    this.draft.problems.push(...document.problems);
    const isBareList = Array.isArray(document.value);
    const header = this.readHeader(document, isBareList ? { steps: document.value } : document.value);
    for (const [name, value] of Object.entries(header.vars ?? {})) {
      if (!this.draft.vars.has(name))
        this.draft.vars.set(name, { value, folder: file.folder, place: document.locate(['vars', name]) });
    }
    const ownMachine = { machine: header.machine, machinePlace: document.locate(['machine']) };
    const isRoot = outer.chain.length === 0;
    const usesOwn = header.machine !== undefined && !(isRoot && outer.inherited.machine !== undefined);
    const inherited = { ...outer.inherited, ...(usesOwn ? ownMachine : {}) };
    for (const key of ['steps', 'checks', 'finally'] as const) {
      const section = key === 'steps' ? outer.section : key;
      const prefix = key === 'steps' ? outer.prefix : `${key}.${outer.prefix.replace(/\./g, '_')}`;
      const scope = { section, prefix, inherited, chain: [...outer.chain, file.identity] };
      header[key]?.forEach((written, index) => {
        if (this.overLimit) return;
        const at = isBareList ? [index] : [key, index];
        this.readEntry(
          written,
          key === 'checks',
          { file, document, at },
          { ...scope, prefix: `${prefix}${index + 1}` },
        );
      });
    }
    return header;
  }

  // Keeps the keys that are right, so that the steps are still checked when the header has a slip.
  private readHeader(document: SourceDocument, value: unknown): Header {
    if (!isMapping(value)) {
      this.report(document, [], [{ path: [], message: 'This is not a plan. A plan has "steps:", "checks:" or both.' }]);
      return {};
    }
    const checked = checkAgainst(headerSchema, value, 'plan');
    if (checked.value) return checked.value;
    this.report(document, [], checked.problems ?? []);
    const broken = new Set(checked.problems?.map((problem) => problem.path[0]));
    return headerSchema.parse(Object.fromEntries(Object.entries(value).filter(([key]) => !broken.has(key))));
  }

  private readEntry(
    written: unknown,
    isCheck: boolean,
    source: { file: PlanFile; document: SourceDocument; at: Path },
    scope: Scope,
  ): void {
    const { file, document, at } = source;
    const place = document.locate(at);
    this.textBytes += stringsIn(written).reduce((sum, item) => sum + item.length, 0);
    if (++this.steps > PLAN_LIMITS.steps) return this.stop(place, `more steps than the limit of ${PLAN_LIMITS.steps}`);
    if (this.textBytes > PLAN_LIMITS.textBytes)
      return this.stop(place, `more text than the limit of ${formatBytes(PLAN_LIMITS.textBytes)}`);
    const read = isCheck ? readCheck(written) : readStep(written);
    if (read.problems) {
      if (isMapping(written) && typeof written.save === 'string') this.draft.savedByBrokenSteps.push(written.save);
      return this.report(document, at, read.problems);
    }
    const { action, options } = read.value;
    if (options.when !== undefined && scope.section !== 'finally') {
      this.report(document, at, [
        { path: ['when'], message: '"when" applies only under "finally". Move the step there.' },
      ]);
    }
    const machinePlace =
      options.machine === undefined ? (scope.inherited.machinePlace ?? place) : document.locate([...at, 'machine']);
    const merged = { ...scope.inherited, ...options, machinePlace };
    if (action.kind === 'include') {
      const { name, ...inherited } = merged;
      this.include(action.file, file.folder, place, { ...scope, prefix: `${scope.prefix}.`, inherited });
    } else {
      this.draft[scope.section].push({ ...merged, path: scope.prefix, action, folder: file.folder, place });
    }
  }

  private include(path: string, folder: string, place: Place, scope: Scope): void {
    if (scope.chain.length > PLAN_LIMITS.includeDepth)
      return this.stop(place, `includes nested deeper than the limit of ${PLAN_LIMITS.includeDepth}`);
    if (++this.files > PLAN_LIMITS.files)
      return this.stop(place, `more includes than the limit of ${PLAN_LIMITS.files}`);
    try {
      const file = this.open(path, folder);
      if (scope.chain.includes(file.identity)) {
        this.draft.problems.push({
          ...place,
          message: `${file.name} includes itself, in a cycle. Remove this include.`,
        });
      } else {
        this.readFile(file, scope);
      }
    } catch (error) {
      if (!(error instanceof CheckrideError)) throw error;
      this.draft.problems.push(
        ...(error.problems.length > 0 ? error.problems : [{ ...place, message: messageOf(error) }]),
      );
    }
  }

  private stop(place: Place, excess: string): void {
    this.overLimit = true;
    this.draft.problems.push({ ...place, message: `The plan has ${excess}. Split it into several plans.` });
  }

  private report(document: SourceDocument, at: Path, problems: SchemaProblem[]): void {
    for (const { path, message } of problems)
      this.draft.problems.push({ ...document.locate([...at, ...path]), message });
  }
}
