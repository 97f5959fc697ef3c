// Reads the YAML of plans and settings: within limits, every scalar as typed, every value traceable to its line.
import {
  Composer,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  type CST,
  type Document,
  type Node,
  type Scalar,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import { normaliseText } from '../text/encoding.js';
import { refusal, type Problem } from '../errors.js';
import type { Path } from './problems.js';
import { clip, formatBytes } from '../text/format.js';

export const DOCUMENT_LIMITS = { bytes: 1024 * 1024, nesting: 32, aliases: 1000, expandedBytes: 4 * 1024 * 1024 };

export type Place = Required<Omit<Problem, 'message'>>;

export interface SourceDocument {
  value: unknown;
  /** Where `path` is written, or else its nearest ancestor. */
  locate(path: Path): Place;
  /** Faults that leave the rest readable, so that they can be reported together with the schema's. */
  problems: Problem[];
}

export function tooLarge(file: string): Error {
  const message = `The file is larger than the limit of ${formatBytes(DOCUMENT_LIMITS.bytes)}. Move long scripts into files and upload them.`;
  return refusal(file, [{ file, line: 1, message }]);
}

export function readDocument(source: string, file: string): SourceDocument {
  if (source.length > DOCUMENT_LIMITS.bytes) throw tooLarge(file);
  return new Reader(normaliseText(source), file).read();
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What comes along when a file is copied from a web page or a chat, and cannot be seen or is easily overlooked. */
const PASTE_HINTS: [RegExp, string][] = [
  [/[\u00a0\u2000-\u200b\u202f\u3000]/, 'This line holds a no-break or other unusual space. Retype its spaces.'],
  [/^```/, 'Remove the Markdown fence.'],
];

/** Above a JSON object, these make the parser stumble only at its end. */
const FOREIGN_LINES: [RegExp, string][] = [
  [/^\s*```/, 'Remove the Markdown fence.'],
  [/^\s*\/\//, 'Begin a comment with "#", and not with "//".'],
];

interface Expansion {
  value: unknown;
  size: number;
}

class Reader {
  private readonly lines = new LineCounter();
  private readonly problems: Problem[] = [];
  private readonly anchors = new Map<string, Expansion>();
  private aliases = 0;
  private size = 0;

  constructor(
    private readonly source: string,
    private readonly file: string,
  ) {}

  read(): SourceDocument {
    const composer = new Composer({ schema: 'failsafe', uniqueKeys: false });
    const documents = [...composer.compose(this.tokens(), true, this.source.length)];
    const errors = documents.flatMap((document) => document.errors).map((error) => this.syntaxProblem(error));
    // One slip makes the parser complain several times about its line.
    if (errors.length > 0)
      throw refusal(this.file, [...new Map(errors.reverse().map((e) => [e.line, e])).values()].reverse());
    const [first, second] = documents.filter((document) => !isEmpty(document));
    if (second) this.refuse(second.range[0], 'A second YAML document starts here. Keep one to a file.');
    const root = first?.contents ?? null;
    return { value: this.convert(root), locate: (path) => this.place(offsetOf(root, path)), problems: this.problems };
  }

  // Fed by hand so that deep nesting is refused before the recursive composer meets it.
  private *tokens(): Generator<CST.Token> {
    const parser = new Parser(this.lines.addNewLine);
    this.lines.addNewLine(0);
    for (const lexeme of new Lexer().lex(this.source)) {
      for (const token of parser.next(lexeme)) {
        yield token;
        // The parser has lost the thread, and would only complain of every line that follows.
        if (token.type === 'error') return;
      }
      if (parser.stack.length > DOCUMENT_LIMITS.nesting + 2) {
        this.refuse(parser.offset, `This is nested deeper than the limit of ${DOCUMENT_LIMITS.nesting} levels.`);
      }
    }
    yield* parser.end();
  }

  private convert(node: unknown): unknown {
    if (!isNode(node)) return null;
    if (isAlias(node)) return this.expand(node.source, node);
    if (node.tag !== undefined && !node.tag.startsWith('tag:yaml.org')) {
      this.complain(node, 'YAML reads a leading "!" as a tag and drops it. Put the value in quotes.');
    }
    const before = this.size++;
    const value = isScalar(node)
      ? this.scalar(node)
      : isMap(node)
        ? this.mapping(node)
        : node.items.map((item) => this.convert(item));
    if (node.anchor) this.anchors.set(node.anchor, { value, size: this.size - before });
    return value;
  }

  private expand(name: string, node: Node): unknown {
    const anchor = this.anchors.get(name);
    const offset = node.range?.[0] ?? 0;
    if (!anchor)
      this.refuse(offset, `No anchor "&${clip(name, 40)}" comes before this alias. If it is text, put it in quotes.`);
    this.size += anchor.size;
    if (++this.aliases > DOCUMENT_LIMITS.aliases) {
      this.refuse(offset, `The file has more aliases than the limit of ${DOCUMENT_LIMITS.aliases}.`);
    }
    if (this.size > DOCUMENT_LIMITS.expandedBytes) {
      this.refuse(offset, `Aliases expand the file past the limit of ${formatBytes(DOCUMENT_LIMITS.expandedBytes)}.`);
    }
    return anchor.value;
  }

  private scalar(node: Scalar): string | null {
    const value = typeof node.value === 'string' ? node.value : (node.source ?? '');
    this.size += value.length;
    const written = this.source.slice(node.range?.[0], node.range?.[1]);
    if (node.type === 'QUOTE_DOUBLE' && /(?:^"|[ ="])[A-Z]:\\[^\\"]/.test(written)) {
      this.complain(node, 'In double quotes, YAML reads the "\\" of a Windows path as an escape. Use single quotes.');
    }
    return node.type === 'PLAIN' && value === '' ? null : value;
  }

  private mapping(node: YAMLMap): unknown {
    const own = new Map<string, unknown>();
    const merged: [string, unknown][] = [];
    for (const pair of node.items) {
      if (!isScalar(pair.key)) {
        this.complain(node, 'YAML reads a leading "{{" as a mapping. Put the value in quotes: "{{…}}".');
        return this.source.slice(node.range?.[0], node.range?.[1]);
      }
      const key = String(pair.key.value).trim();
      const value = this.convert(pair.value);
      this.size += key.length;
      if (key === '<<')
        merged.unshift(...[value].flat().filter(isMapping).reverse().flatMap<[string, unknown]>(Object.entries));
      else if (own.has(key)) this.complain(pair.key, `"${clip(key, 60)}" is set twice. Keep one of them.`);
      else own.set(key, value);
    }
    return Object.fromEntries([...merged, ...own]);
  }

  private syntaxProblem(error: YAMLError): Problem {
    const hints: Partial<Record<YAMLError['code'], string>> = {
      TAB_AS_INDENT: 'Indent with spaces.',
      BAD_DQ_ESCAPE: 'Put text with backslashes in single quotes.',
      BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put a value that holds ": " in quotes.',
    };
    const line = this.source.slice(this.source.lastIndexOf('\n', error.pos[0]) + 1).split('\n', 1)[0] ?? '';
    const hint =
      PASTE_HINTS.find(([pattern]) => pattern.test(line))?.[1] ??
      FOREIGN_LINES.find(([pattern]) => pattern.test(this.source))?.[1] ??
      hints[error.code] ??
      'Check the indentation, and put a value that starts with { [ * & ! % or @ in quotes.';
    return { ...this.place(error.pos[0]), message: `Not valid YAML: ${clip(error.message, 120)}. ${hint}` };
  }

  private complain(node: Node, message: string): void {
    this.problems.push({ ...this.place(node.range?.[0] ?? 0), message });
  }

  private refuse(offset: number, message: string): never {
    throw refusal(this.file, [{ ...this.place(offset), message }]);
  }

  private place(offset: number): Place {
    const { line, col } = this.lines.linePos(offset);
    return { file: this.file, line, column: col };
  }
}

function isEmpty({ contents }: Document.Parsed): boolean {
  return contents === null || (isScalar(contents) && !contents.source);
}

function offsetOf(root: unknown, path: Path): number {
  let node = root;
  let offset = (isNode(root) && root.range?.[0]) || 0;
  for (const part of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === part) : undefined;
    const marker: unknown = isSeq(node) ? node.items[Number(part)] : pair?.key;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = pair ? pair.value : marker;
  }
  return offset;
}
