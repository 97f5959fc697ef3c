// Writes a script for a POSIX shell. Each hole becomes an expansion that is quoted for the place where it stands, so
// the shell reads the value as one piece of data. That takes following the shell's own quoting rules up to the hole.
import { badInput } from '../errors.js';
import type { ScriptPart } from './script.js';

type Context = 'bare' | 'subshell' | 'backtick' | 'double' | 'single' | 'ansi' | 'comment' | 'arithmetic' | 'heredoc';

export interface PosixScript {
  text: string;
  /** Variables that stand in arithmetic, where bash would evaluate anything but a whole number. */
  integers: string[];
}

interface Heredoc {
  delimiter: string;
  quoted: boolean;
}

// No script can hold a NUL, so it can mark the holes.
const HOLE = '\0';
const HEREDOC_START = /<<-?[ \t]*((?:[\w.-]|\\.|'[^'\n\0]*'|"[^"\n\0]*")+)/y;

export function writePosixScript(parts: ScriptPart[]): PosixScript {
  const variables = parts.flatMap((part) => (typeof part === 'string' ? [] : [part.variable]));
  const source = parts.map((part) => (typeof part === 'string' ? part : HOLE)).join('');
  return variables.length === 0 ? { text: source, integers: [] } : new Writer(source, variables).write();
}

class Writer {
  private readonly stack: Context[] = [];
  private readonly heredocs: Heredoc[] = [];
  private readonly integers: string[] = [];
  private text = '';
  private at = 0;

  constructor(
    private readonly source: string,
    private readonly variables: string[],
  ) {}

  write(): PosixScript {
    while (this.at < this.source.length) {
      if (this.sees(HOLE)) this.fillHole();
      else this.advance();
    }
    return { text: this.text, integers: this.integers };
  }

  private get context(): Context {
    return this.stack.at(-1) ?? 'bare';
  }

  private fillHole(): void {
    const variable = this.variables.shift() ?? '';
    const expansion = `\${${variable}}`;
    if (this.context === 'heredoc' && this.heredocs[0]?.quoted) {
      const message =
        'A {{…}} value cannot stand in a here-document whose delimiter is quoted. Write <<EOF without quotes.';
      throw badInput(message);
    }
    if (this.context === 'arithmetic') this.integers.push(variable);
    const spellings: Partial<Record<Context, string>> = {
      single: `'"${expansion}"'`,
      ansi: `'"${expansion}"$'`,
      double: expansion,
      heredoc: expansion,
      arithmetic: expansion,
    };
    this.text += spellings[this.context] ?? `"${expansion}"`;
    this.at++;
  }

  private advance(): void {
    const { context } = this;
    if (context === 'single') return this.sees("'") ? this.leave(1) : this.copy(1);
    if (context === 'comment') return this.sees('\n') ? this.leave(0) : this.copy(1);
    if (context === 'heredoc' && this.endsHeredoc()) return;
    if (context === 'heredoc' && this.heredocs[0]?.quoted) return this.copy(1);
    // Next to a hole, a backslash or a dollar sign is itself, as in C:\{{vars.folder}} or ${{vars.price}}.
    if (this.sees(`\\${HOLE}`) || (this.sees(`$${HOLE}`) && context !== 'ansi')) return this.copy(1, '\\');
    if (this.sees('\\')) return this.copy(2);
    if (context === 'ansi') return this.sees("'") ? this.leave(1) : this.copy(1);
    if (this.sees('$((')) return this.enter(3, 'arithmetic', 'arithmetic');
    if (this.sees('$(')) return this.enter(2, 'subshell');
    if (this.sees('`')) return context === 'backtick' ? this.leave(1) : this.enter(1, 'backtick');
    if (context === 'double') return this.sees('"') ? this.leave(1) : this.copy(1);
    if (context === 'heredoc') return this.copy(1);
    if (context !== 'arithmetic') return this.advanceInCode();
    if (this.sees('(')) return this.enter(1, 'arithmetic');
    return this.sees(')') ? this.leave(1) : this.copy(1);
  }

  private advanceInCode(): void {
    const startsWord = /^[\s;&|(]?$/.test(this.source.charAt(this.at - 1));
    if (this.sees("$'")) return this.enter(2, 'ansi');
    if (this.sees("'")) return this.enter(1, 'single');
    if (this.sees('"')) return this.enter(1, 'double');
    if (this.sees('#') && startsWord) return this.enter(1, 'comment');
    if (this.sees('((') && startsWord) return this.enter(2, 'arithmetic', 'arithmetic');
    if (this.sees('(')) return this.enter(1, 'subshell');
    if (this.sees(')') && this.context === 'subshell') return this.leave(1);
    if (this.sees('<<<')) return this.copy(3);
    if (this.sees('\n') && this.heredocs.length > 0 && !this.stack.includes('heredoc')) return this.enter(1, 'heredoc');
    HEREDOC_START.lastIndex = this.at;
    const [opening, word] = HEREDOC_START.exec(this.source) ?? [];
    if (word) this.heredocs.push({ delimiter: word.replace(/['"\\]/g, ''), quoted: /['"\\]/.test(word) });
    this.copy(opening?.length ?? 1);
  }

  private endsHeredoc(): boolean {
    if (this.source.charAt(this.at - 1) !== '\n') return false;
    const end = this.source.indexOf('\n', this.at);
    const line = this.source.slice(this.at, end < 0 ? undefined : end);
    if (line.replace(/^\t+/, '') !== this.heredocs[0]?.delimiter) return false;
    this.heredocs.shift();
    this.leave(line.length);
    return true;
  }

  private sees(token: string): boolean {
    return this.source.startsWith(token, this.at);
  }

  private copy(length: number, prefix = ''): void {
    this.text += prefix + this.source.slice(this.at, this.at + length);
    this.at += length;
  }

  private enter(length: number, ...contexts: Context[]): void {
    this.stack.push(...contexts);
    this.copy(length);
  }

  private leave(length: number): void {
    this.stack.pop();
    this.copy(length);
  }
}
