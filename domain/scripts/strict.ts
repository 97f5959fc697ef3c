// Edits a POSIX script so that any failure which it does not handle ends it, in bash and in a plain sh alike. `set -e` misses
// the earlier stages of a pipeline, a negated line and a substitution. `pipefail` is not in every sh, and it takes
// `yes | head` for a failure. The functions that the edits call are in machines/shells/posix/scripts/strict.sh.
import {
  forEachChild,
  parse,
  type Command,
  type ParsedScript,
  type Pipeline,
  type PipelineNode,
  type Statement,
  type SyntaxNode,
} from 'unbash';

interface Place {
  /** A condition or the left of `&&` or `||`, where the script itself answers for a failure. */
  isHandled: boolean;
  /** The script's own flow, as against a function, a substitution or something that runs beside it. */
  isTracked: boolean;
  /** Nothing follows it, so its exit code is the script's. */
  isLast: boolean;
  isSubshell: boolean;
}

/** Which exit codes of a subshell are failures. */
type Rule = 'stage' | 'filter' | 'search' | 'assigned' | 'argument';

const DECLARATIONS = ['export', 'local', 'readonly', 'declare', 'typeset'];
const SEARCHES = ['grep', 'egrep', 'fgrep', 'zgrep'];
/** They tell of the shell that they run in, so a further subshell would change their answer. */
const INTROSPECTIVE = ['jobs', 'trap'];
/** In dash they say "not found" with the exit code of a missing program. */
const LOOKUPS = ['command', 'type', 'hash'];
const EXPORTS_FUNCTIONS = /\b(export|declare|typeset) +-\w*f/;
const HERE_DOCUMENT = /(?<!<)<<(?!<)/;
const RELAXES = /\bset +(\+\w*e|\+o +errexit)/;
const ASSIGNS = /\+\+|--|[^=!<>]=[^=]/;

/** Every line keeps its number. */
export function makeStrict(source: string): string {
  const script = parse(source);
  // The shell has the last word on syntax, and says what is wrong in its own terms.
  if (script.errors?.length) return `[ -z "\${BASH_VERSION-}" ] || set -o pipefail; ${source}`;
  const editor = new Editor(source);
  editor.list(script.commands, { isHandled: false, isTracked: true, isLast: true, isSubshell: false });
  return editor.finish();
}

class Editor {
  private readonly edits: { at: number; text: string }[] = [];
  private readonly hasSeveralLines: boolean;
  private readonly exportsFunctions: boolean;
  private readonly relaxes: boolean;
  private judgesStages = true;
  private units = 0;
  private counted = { at: 0, line: 1 };

  constructor(private readonly source: string) {
    this.hasSeveralLines = /[\n;&]/.test(source.trim());
    this.relaxes = RELAXES.test(source);
    this.exportsFunctions = EXPORTS_FUNCTIONS.test(source);
  }

  finish(): string {
    // The sort is stable, so edits at one place stay in the order in which the tree was walked.
    const edits = this.edits.toSorted((a, b) => a.at - b.at);
    const pieces = edits.map(({ at, text }, index) => this.source.slice(edits[index - 1]?.at ?? 0, at) + text);
    return pieces.join('') + this.source.slice(edits.at(-1)?.at ?? 0);
  }

  list(statements: readonly Statement[], place: Place): void {
    for (const [index, statement] of statements.entries()) {
      const { command, background } = statement;
      const next = statements[index + 1];
      const here = { ...place, isLast: place.isLast && !next };
      // Any command of ours in between would replace those statuses.
      const readsStatuses = this.readsStatuses(statement);
      if (place.isTracked && this.hasSeveralLines && !readsStatuses) this.track(statement.pos, here.isLast);
      const units = command.type === 'AndOr' ? command.commands : [command];
      for (const [at, unit] of units.entries()) {
        const isFinal = at === units.length - 1;
        const isOwnAffair = background || readsStatuses || (next && this.readsStatuses(next));
        const inner = { ...here, isHandled: place.isHandled || !isFinal, isTracked: place.isTracked && !background };
        if (isOwnAffair) this.inside(unit, { ...inner, isSubshell: inner.isSubshell || background === true });
        else this.unit(unit, inner);
      }
    }
  }

  /** A pipeline or one command. Its subshells leave word of their failures, which is looked for when it has ended. */
  private unit(node: PipelineNode, place: Place): void {
    const negation = node.type === 'Pipeline' && node.prefixes.some(({ type }) => type === 'Negation');
    // Where the script handles it, "!" negates the judged status. Otherwise it excuses no stage.
    const start = node.type === 'Pipeline' && place.isHandled ? (node.commands[0] ?? node).pos : node.pos;
    const opening = { at: start, text: '' };
    this.edits.push(opening);
    const watched = { id: ++this.units, count: 0 };
    if (node.type === 'Pipeline') this.pipeline(node, place, watched, negation);
    else this.inside(node, place, watched);
    if (node.type === 'Command') this.noteOptions(node);
    if (watched.count > 0 || (negation && !place.isHandled)) {
      opening.text = '{ ';
      this.insert(node.end, `; ${quietly(`checkride_judge $? ${watched.id}`)}; }`);
    } else if (node.type === 'ArithmeticCommand' && !place.isHandled && ASSIGNS.test(node.body)) {
      // `((count++))` from 0 has the status 1, and has not failed.
      opening.text = '{ ';
      this.insert(node.end, ' || :; }');
    } else if (node.type === 'Command' && leavesScript(node) && !place.isSubshell && this.hasSeveralLines) {
      opening.text = `{ ${keepingStatus('checkride_leave $?')} `;
      this.insert(node.end, '; }');
    }
  }

  private pipeline({ commands }: Pipeline, place: Place, watched: Watched, isNegated: boolean): void {
    const last = commands.at(-1);
    const endsInSearch = SEARCHES.includes(nameOf(last));
    // `if status | grep -q failed` asks what was printed, whatever `status` exited with.
    const judges = this.judgesStages && !(place.isHandled && endsInSearch);
    const leading = commands.find(({ type }) => type !== 'Command');
    for (const stage of commands) {
      const isSubshell = place.isSubshell || commands.length > 1;
      const inner = { ...place, isSubshell, isTracked: place.isTracked && stage === leading };
      const walk = (): void => this.inside(stage, inner, watched);
      const rule = SEARCHES.includes(nameOf(stage)) ? 'filter' : 'stage';
      if (stage !== last && judges && !INTROSPECTIVE.includes(nameOf(stage))) this.watch(stage, rule, watched, walk);
      else if (stage === last && isNegated && endsInSearch && !place.isHandled)
        this.watch(stage, 'search', watched, walk);
      else walk();
    }
  }

  /** Walks down to the lists of statements and the substitutions in a node. */
  private inside(node: SyntaxNode, place: Place, watched?: Watched, rule: Rule = 'argument'): void {
    const descend = (child: SyntaxNode, changes: Partial<Place> = {}, childRule = rule): void =>
      this.inside(child, { ...place, ...changes }, watched, childRule);
    switch (node.type) {
      case 'CompoundList':
        return this.list(node.commands, place);
      case 'Function':
        // Another shell would not know our functions.
        if (!this.exportsFunctions) this.inside(node.body, { ...place, isHandled: false, isTracked: false });
        return;
      case 'If':
      case 'Elif':
      case 'While':
        return forEachChild(node, (child) =>
          child === node.clause
            ? descend(child, { isHandled: true, isTracked: false })
            : descend(child, { isLast: place.isLast && node.type !== 'While' }),
        );
      case 'For':
      case 'ArithmeticFor':
      case 'Select':
        return forEachChild(node, (child) => descend(child, { isLast: false }));
      case 'Subshell':
        return descend(node.body, { isSubshell: true });
      case 'Coproc':
        return this.inside(node.body, { ...place, isTracked: false, isSubshell: true });
      case 'Command':
        return forEachChild(node, (child) => descend(child, {}, assigns(node) ? 'assigned' : 'argument'));
      case 'CommandExpansion':
      case 'ArithmeticCommandExpansion':
      case 'ProcessSubstitution':
        return this.substitution(node, place, place.isHandled ? undefined : watched, rule);
      default:
        return forEachChild(node, (child) => descend(child));
    }
  }

  private substitution(
    { script, text }: { script: ParsedScript | undefined; text: string },
    place: Place,
    watched: Watched | undefined,
    rule: Rule,
  ): void {
    // With escapes between backticks, the positions are not those of our source.
    if (!script || script.source !== undefined || script.errors?.length) return;
    // Bash 5.2 garbles a substitution in which anything follows a here-document on its line.
    if (HERE_DOCUMENT.test(text)) return;
    const [first, last] = [script.commands[0], script.commands.at(-1)];
    const walk = (): void => this.list(script.commands, { ...place, isTracked: false, isSubshell: true });
    if (!watched || !first || !last || last.background || !/^(\$\(|<\(|`)/.test(text)) return walk();
    const program = first.command.type === 'Pipeline' ? first.command.commands[0] : first.command;
    const isFileRead = program?.type === 'Command' && !program.name;
    const name = nameOf(program);
    if (isFileRead || INTROSPECTIVE.includes(name) || (rule === 'argument' && LOOKUPS.includes(name))) return walk();
    // BusyBox and bash before 4.4 switch it off in a substitution.
    if (!this.relaxes) this.insert(first.pos, `${quietly('checkride_insist $? && :')}; `);
    this.watch({ pos: first.pos, end: last.command.end }, rule, watched, walk);
  }

  private watch({ pos, end }: { pos: number; end: number }, rule: Rule, watched: Watched, walk: () => void): void {
    watched.count++;
    this.insert(pos, `{ ${quietly('checkride_relax $?')}; ( ${quietly('checkride_tighten && :')}; `);
    walk();
    this.insert(end, ` ); ${quietly(`checkride_watch $? ${watched.id} ${rule}`)}; }`);
  }

  private track(at: number, isLast: boolean): void {
    const from = at < this.counted.at ? { at: 0, line: 1 } : this.counted;
    this.counted = { at, line: from.line + this.source.slice(from.at, at).split('\n').length - 1 };
    this.insert(at, `${keepingStatus(`checkride_at $? ${Number(!isLast)} ${this.counted.line}`)} `);
  }

  private noteOptions(command: Command): void {
    const sign = nameOf(command) === 'set' && /([-+])\w*o +pipefail/.exec(this.textOf(command))?.[1];
    if (sign) this.judgesStages = sign === '-';
  }

  private readsStatuses({ command }: Statement): boolean {
    const head = command.type === 'If' ? command.clause : command.type === 'Case' ? command.word : command;
    const isSimple = head !== command || ['Command', 'AndOr', 'TestCommand', 'ArithmeticCommand'].includes(head.type);
    return isSimple && this.textOf(head).includes('PIPESTATUS');
  }

  private textOf({ pos, end }: { pos: number; end: number }): string {
    return this.source.slice(pos, end);
  }

  private insert(at: number, text: string): void {
    this.edits.push({ at, text });
  }
}

/** The subshells of one unit, which share the word that they leave. */
interface Watched {
  id: number;
  count: number;
}

/** Out of sight of `set -x`. */
function quietly(call: string): string {
  return `{ ${call}; } 2>/dev/null`;
}

/** The next command still finds `$?` and `$_` as they were. */
function keepingStatus(call: string): string {
  return `${quietly(`${call} "\${_-}" && : "\${_-}"`)};`;
}

function nameOf(node: SyntaxNode | undefined): string {
  return (node?.type === 'Command' && node.name?.value) || '';
}

function assigns(command: Command): boolean {
  return !command.name || DECLARATIONS.includes(nameOf(command));
}

function leavesScript(command: Command): boolean {
  return nameOf(command) === 'exit' || (nameOf(command) === 'exec' && command.args.length > 0);
}
