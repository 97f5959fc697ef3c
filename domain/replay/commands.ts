// What can be told of a command from its text. Each answer errs towards "it may have changed something".
import type { RecordedAction } from './recorded-actions.js';

const READERS = new Set(
  (
    'cat cut df dir du echo findstr free grep head id ls lsblk md5sum ps pwd readlink sha256sum stat tail test uname wc ' +
    'whereis which whoami get-childitem get-command get-content get-item get-itemproperty get-process get-service ' +
    'select-string test-path'
  ).split(' '),
);
const NOT_FOUND = 127;

/** Its programs only read, and it has no redirection or substitution through which it could do more. */
export function onlyReads(command: string): boolean {
  const plain = command.replace(/\s2>(&1|\s?\/dev\/null)(?=$|[\s;|&])/g, ' ');
  if (/[<>`(){}]/.test(plain)) return false;
  return plain
    .split(/[;|&\r\n]+/)
    .filter((part) => part.trim() !== '')
    .every((part) => READERS.has(part.trim().split(/\s/)[0]?.toLowerCase() ?? ''));
}

/** The shell itself says that the command's one program does not exist. */
export function neverBegan({ action, outcome }: RecordedAction): boolean {
  if (action.kind !== 'run' || outcome?.data?.exit_code !== NOT_FOUND || /[<>`;|&\n(]/.test(action.command))
    return false;
  const [program] = action.command.trim().split(/\s/);
  const said = String(outcome.data.stderr);
  return [': command not found', ': not found'].some((words) => said.includes(` ${program}${words}`));
}
