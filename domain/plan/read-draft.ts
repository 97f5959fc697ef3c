// Reads a plan and the files that it includes into one draft, gathering every problem on the way.
import { CheckrideError } from '../errors.js';
import { isMapping, readDocument, type Place, type SourceDocument } from '../schema/document.js';
import { checkAgainst, type Checked, type Path, type SchemaProblem } from '../schema/problems.js';
import { isGoal } from '../steps/traits.js';
import { formatBytes } from '../text/format.js';
import { stringsIn } from '../text/template.js';
import { bodyOf, bodyOfList, matrixOf, readBranching, type Body, type Branching } from './branch-syntax.js';
import { delegateGoals } from './delegate.js';
import { emptyDraft, type Draft, type DraftBranch, type DraftStep, type OpenFile, type PlanFile } from './draft.js';
import { isGoalState, readGoalState } from './goal-state.js';
import { headerSchema, type Header } from './header.js';
import { PLAN_LIMITS } from './limits.js';
import { SECTIONS, type Crew, type Section } from './plan.js';
import { readCheck, readStep, type StepOptions } from './step-syntax.js';

/** What the caller says about the whole. `machine` takes the place of the plan's own default. */
export interface Given {
  machine?: string;
  vars?: Record<string, string>;
  role?: Crew;
}

/** What an include or a branch hands down to its steps. */
interface Scope {
  /** The steps of the job that they join. */
  job: Record<Section, DraftStep[]>;
  role: Crew;
  generation: number;
  section: Section;
  prefix: string;
  inherited: Pick<DraftStep, 'machine' | 'timeout' | 'when' | 'vars'> & { machinePlace?: Place };
  chain: string[];
}

interface Source {
  file: PlanFile;
  document: SourceDocument;
}

export function readDraft(file: PlanFile, open: OpenFile, { machine, vars, role = 'pilot' }: Given = {}): Draft {
  const document = readDocument(file.text, file.name);
  if (isGoalState(document.value)) {
    const read = readGoalState(document, file, machine);
    return { ...emptyDraft(), ...read, problems: [...document.problems, ...read.problems] };
  }
  const reader = new DraftReader(open, { ...vars, ...(machine !== undefined && { machine }) });
  const { draft } = reader;
  const scope: Scope = {
    job: draft,
    role,
    generation: 0,
    section: 'steps',
    prefix: '',
    inherited: { machine },
    chain: [],
  };
  draft.header = reader.readFile({ file, document }, scope);
  const job = { ...draft, fail_fast: draft.header.fail_fast };
  delegateGoals(job, role);
  return draft;
}

class DraftReader {
  readonly draft = emptyDraft();
  private files = 0;
  private steps = 0;
  private textBytes = 0;
  private children = 0;
  private overLimit = false;

  constructor(
    private readonly open: OpenFile,
    /** The caller's values, which narrow a matrix. */
    private readonly given: Record<string, string>,
  ) {}

  readFile(source: Source, outer: Scope): Header {
    const { file, document } = source;
    this.draft.problems.push(...document.problems);
    (this.draft.sources ??= []).push({ name: file.name, text: file.text });
    const bareList = Array.isArray(document.value) ? (document.value as unknown[]) : undefined;
    const header = bareList ? {} : this.readHeader(document);
    for (const [name, value] of Object.entries(header.vars ?? {})) {
      if (!this.draft.vars.has(name))
        this.draft.vars.set(name, { value, folder: file.folder, place: document.locate(['vars', name]) });
    }
    const ownMachine = { machine: header.machine, machinePlace: document.locate(['machine']) };
    const isRoot = outer.chain.length === 0;
    const usesOwn = header.machine !== undefined && !(isRoot && outer.inherited.machine !== undefined);
    const inherited = { ...outer.inherited, ...(usesOwn ? ownMachine : {}) };
    const scope = { ...outer, inherited, chain: [...outer.chain, file.identity] };
    if ('matrix' in header) {
      const cells = matrixOf({ ...header, matrix: header.matrix, options: {} }, [], this.given);
      this.readBranches(cells, source, ['matrix'], { ...scope, prefix: `${scope.prefix}1` });
    } else {
      if (header.max_parallel !== undefined)
        this.complain(document.locate(['max_parallel']), '"max_parallel" needs a "matrix". Remove it.');
      this.readBody(bareList ? bodyOfList(bareList, []) : bodyOf(header, []), source, scope);
    }
    return header;
  }

  private readBody(body: Body, source: Source, outer: Scope): void {
    for (const key of SECTIONS) {
      const section = key === 'steps' ? outer.section : key;
      const prefix = key === 'steps' ? outer.prefix : `${key}.${outer.prefix.replace(/\./g, '_')}`;
      for (const [index, { written, at }] of body[key].entries()) {
        if (this.overLimit) return;
        const scope = { ...outer, section, prefix: `${prefix}${index + 1}` };
        const branching = key === 'checks' ? undefined : readBranching(written, at, this.given);
        if (branching) this.readBranches(branching, source, at, scope);
        else this.readEntry(written, key === 'checks', source, at, scope);
      }
    }
  }

  // Keeps the keys that are right, so that the steps are still checked when the header has a slip.
  private readHeader(document: SourceDocument): Header {
    const { value } = document;
    if (!isMapping(value)) {
      this.complain(document.locate([]), 'This is not a plan. A plan has "steps:", "checks:" or both.');
      return {};
    }
    const checked = checkAgainst(headerSchema, value, 'plan');
    if (checked.value) return checked.value;
    this.report(document, [], checked.problems ?? []);
    const broken = new Set(checked.problems?.map((problem) => problem.path[0]));
    return headerSchema.parse(Object.fromEntries(Object.entries(value).filter(([key]) => !broken.has(key))));
  }

  private readEntry(written: unknown, isCheck: boolean, source: Source, at: Path, scope: Scope): void {
    const { file, document } = source;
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
    if (action.kind !== 'include' && isGoal(action) && scope.section !== 'steps')
      this.complain(place, `A "${action.kind}" step belongs under "steps". Move it there.`);
    const merged = this.mergeOptions(options, document, at, scope);
    if (action.kind === 'include') {
      const { name, ...inherited } = merged;
      this.include(action.file, file.folder, place, { ...scope, prefix: `${scope.prefix}.`, inherited });
    } else {
      scope.job[scope.section].push({ ...merged, path: scope.prefix, action, folder: file.folder, place });
    }
  }

  /** Each branch is a job of its own, so its steps are numbered afresh. */
  private readBranches(read: Checked<Branching>, source: Source, at: Path, scope: Scope): void {
    const { file, document } = source;
    if (read.problems) return this.report(document, [], read.problems);
    const place = document.locate(at);
    const { action, options, branches: written } = read.value;
    if ((this.children += written.length) > PLAN_LIMITS.children)
      return this.stop(place, `more child jobs than the limit of ${PLAN_LIMITS.children}`);
    if (scope.generation === PLAN_LIMITS.generations)
      return this.stop(place, `child jobs nested deeper than the limit of ${PLAN_LIMITS.generations}`);
    const { machine, machinePlace, ...merged } = this.mergeOptions(options, document, at, scope);
    const branches = written.map(({ body, machine: own, role = scope.role, ...rest }): DraftBranch => {
      const job = { ...rest, role, steps: [], checks: [], finally: [] };
      const inherited = {
        ...(own ? { machine: own.name, machinePlace: document.locate(own.at) } : { machine, machinePlace }),
        vars: (merged.vars ?? rest.vars) && { ...merged.vars, ...rest.vars },
      };
      const generation = scope.generation + 1;
      this.readBody(body, source, {
        job,
        role,
        generation,
        section: 'steps',
        prefix: '',
        inherited,
        chain: scope.chain,
      });
      return job;
    });
    const step = { ...merged, path: scope.prefix, action, folder: file.folder, place, machinePlace, branches };
    scope.job[scope.section].push(step);
  }

  private mergeOptions(
    options: StepOptions,
    document: SourceDocument,
    at: Path,
    { section, inherited }: Scope,
  ): StepOptions & Scope['inherited'] & { machinePlace: Place } {
    if (options.when !== undefined && section !== 'finally')
      this.complain(document.locate([...at, 'when']), '"when" applies only under "finally". Move the step there.');
    const own = options.machine === undefined ? undefined : document.locate([...at, 'machine']);
    return { ...inherited, ...options, machinePlace: own ?? inherited.machinePlace ?? document.locate(at) };
  }

  private include(path: string, folder: string, place: Place, scope: Scope): void {
    if (scope.chain.length > PLAN_LIMITS.includeDepth)
      return this.stop(place, `includes nested deeper than the limit of ${PLAN_LIMITS.includeDepth}`);
    if (++this.files > PLAN_LIMITS.files)
      return this.stop(place, `more includes than the limit of ${PLAN_LIMITS.files}`);
    try {
      const file = this.open(path, folder);
      if (scope.chain.includes(file.identity))
        return this.complain(place, `${file.name} includes itself, in a cycle. Remove this include.`);
      const count = (): number => this.steps + this.children + this.draft.problems.length;
      const before = count();
      const { vars } = this.readFile({ file, document: readDocument(file.text, file.name) }, scope);
      if (count() === before && !vars)
        this.complain(place, `${file.name} has no steps, checks or variables. Add one, or remove this include.`);
    } catch (error) {
      if (!(error instanceof CheckrideError)) throw error;
      if (error.problems.length > 0) this.draft.problems.push(...error.problems);
      else this.complain(place, error.message);
    }
  }

  private stop(place: Place, excess: string): void {
    this.overLimit = true;
    this.complain(place, `The plan has ${excess}. Split it into several plans.`);
  }

  private report(document: SourceDocument, at: Path, problems: SchemaProblem[]): void {
    for (const { path, message } of problems) this.complain(document.locate([...at, ...path]), message);
  }

  private complain(place: Place, message: string): void {
    this.draft.problems.push({ ...place, message });
  }
}
