// Finds the programs that are called in a shell's command line. It guards against habit, and is no sandbox: it
// does not see into a script or expand a variable that was set elsewhere.

export interface RawCall {
  /** In lower case, without its folder or `.exe`. */
  program: string;
  args: string[];
  /** Every word of the line, if some of its arguments come through a variable or a pipe. */
  candidates?: string[];
  /** The folders that it has changed into by then, in order. */
  folders: string[];
}

const TOKEN = /(?:"(?:\\.|[^"\\])*"|'[^']*'|\\ |[^\s;&|()`'"])+|[;&|()`\n]/g;
const SEPARATOR = /^[;&|()`\n]$/;
/** What may stand before a program's name: an assignment, a wrapper with its options, or a keyword. */
const PREFIX =
  /^(\w+=.*|-.*|\d+[smh]?|sudo|env|exec|time|timeout|nice|nohup|command|xargs|bundle|if|then|else|do|while|until|[!{$])$/s;
const SHELL = /^((ba|z|da)?sh|pwsh|powershell|eval)$/;
const DEEPEST = 3;

/** Setting `folderVariable` counts as changing into that folder. */
export function rawCallsIn(line: string, folderVariable?: string, above: string[] = [], depth = 0): RawCall[] {
  const folders = [...above];
  const tokens = line.replace(/\\\r?\n/g, ' ').match(TOKEN) ?? [];
  const commands: string[][] = [[]];
  for (const token of tokens) {
    if (SEPARATOR.test(token)) commands.push([]);
    else commands.at(-1)?.push(unquote(token));
  }
  // A name that reaches the program through a variable or a pipe is still somewhere in the line.
  const everyWord = commands.flat().map(valueOf);
  return commands.flatMap((words): RawCall[] => {
    const start = words.findIndex((word, at) => !PREFIX.test(word) && words[at - 1] !== '-u');
    const [first = '', ...args] = start < 0 ? [] : words.slice(start);
    const program = first.replace(/^.*[\\/]|\.exe$/gi, '').toLowerCase();
    const moved = words.filter((word) => folderVariable && word.startsWith(`${folderVariable}=`)).map(valueOf);
    if (/^(cd|pushd|set-location)$/.test(program)) folders.push(args.at(-1) ?? '~');
    if (program === 'export') folders.push(...moved);
    if (SHELL.test(program) && depth < DEEPEST)
      return args.flatMap((script) => rawCallsIn(script, folderVariable, folders, depth + 1));
    const isIndirect = words.includes('xargs') || args.some((word) => word.includes('$'));
    return [{ program, args, candidates: isIndirect ? everyWord : undefined, folders: [...folders, ...moved] }];
  });
}

const valueOf = (word: string): string => word.replace(/^\w+=/, '');

function unquote(token: string): string {
  return token.replace(/"((?:\\.|[^"\\])*)"|'([^']*)'|\\ /g, (_, double?: string, single?: string) =>
    double === undefined ? (single ?? ' ') : double.replaceAll('\\"', '"'),
  );
}
