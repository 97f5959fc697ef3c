// Each shell's script only asks this command what may follow the words so far. With no answer it completes file names.
import { Argument, type Command } from 'commander';
import { listIfPresent } from '../host/primitives/files.js';
import { Home } from '../host/stores/home.js';
import { readOutlines, type Outline } from './outline.js';
import { printLine } from './output.js';

const SCRIPTS = {
  bash: `_checkride() {
  local IFS=$'\\n'
  COMPREPLY=($(checkride completion bash -- "\${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null))
}
complete -o default -F _checkride checkride`,
  zsh: `_checkride() {
  local found=(\${(f)"$(checkride completion zsh -- "\${(@)words[1,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _checkride checkride`,
  fish: `function __checkride
  set --local word (commandline --current-token --cut-at-cursor)
  set --local found (checkride completion fish -- (commandline --current-process --tokenize --cut-at-cursor) "$word" 2>/dev/null)
  if set --query found[1]; printf '%s\\n' $found; else; __fish_complete_path "$word"; end
end
complete --command checkride --no-files --arguments '(__checkride)'`,
};
const GLOBAL_OPTIONS = ['--json', '--config <file>', '--help'];
const JOBS_OFFERED = 20;

export function addCompletionCommand(program: Command): void {
  program
    .command('completion')
    .description('Print the script that makes a shell complete commands, options and job ids.')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .allowExcessArguments()
    .action((shell: keyof typeof SCRIPTS, options: object, command: Command) => {
      const words = command.args.slice(2);
      if (words.length > 0) return completionsOf(words).forEach((word) => printLine(word));
      const { json } = command.optsWithGlobals<{ json?: boolean }>();
      printLine(json ? JSON.stringify({ script: SCRIPTS[shell] }) : SCRIPTS[shell]);
    });
}

/** The last word is the one that is being typed. */
function completionsOf(words: string[]): string[] {
  const typed = words.at(-1) ?? '';
  let command: Pick<Outline, 'arguments' | 'options' | 'commands'> = {
    ...{ arguments: [], options: [] },
    commands: readOutlines(),
  };
  let [given, awaited]: [number, string | undefined] = [0, undefined];
  for (const word of words.slice(0, -1)) {
    const below = command.commands.find(({ name }) => name === word);
    const option = [...command.options, ...GLOBAL_OPTIONS].find((flags) => flags.startsWith(`${word} `));
    if (awaited !== undefined || word.startsWith('-')) awaited = option?.split(' ')[1];
    else if (below) command = below;
    else given++;
  }
  const options = [...command.options, ...GLOBAL_OPTIONS].map((flags) => flags.replace(/ .*/, ''));
  const wantsJob = /^.job.$/.test(awaited ?? command.arguments[given] ?? '');
  const names = awaited === undefined ? command.commands.map(({ name }) => name) : [];
  const choices = typed.startsWith('-') ? options : wantsJob ? jobsFor(typed) : names;
  return choices.filter((choice) => choice.startsWith(typed));
}

function jobsFor(typed: string): string[] {
  const ids = listIfPresent(Home.of(process.env).path('jobs')).filter((id) => id.startsWith(typed));
  return ['last', ...ids.sort().reverse().slice(0, JOBS_OFFERED)];
}
