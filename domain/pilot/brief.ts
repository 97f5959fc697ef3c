// The engine's words to a pilot. Whatever came from a machine is fenced as data, and cannot close its fence.
import { stepOriginOf } from '../plan/step-path.js';
import type { Notice, PastAction, PilotLog } from './records.js';
import { formatTodo } from './todo.js';

/** Disarms the tags by which a pilot tells who is speaking. */
export function defuse(text: string): string {
  return text.replace(/<(?=\s{0,9}\/?\s{0,9}(operator|engine|data)\b)/gi, '&lt;');
}

export const asData = (text: string): string => `<data>\n${defuse(text)}\n</data>`;
export const fromEngine = (text: string): string => `<engine>\n${text}\n</engine>`;

/** All that a pilot who has none of the conversation needs in order to go on. Empty if nothing has happened. */
export function briefOf(log: PilotLog): string {
  const { notes, heard, todo, deeds, claim, failures } = log;
  const sections: [string, string[]][] = [
    ['Notes that the pilot left', notes ? [notes] : []],
    ['The TODO list', formatTodo(todo.items)],
    ['The latest actions', deeds.map(formatPastAction)],
    ["The pilot's last claim", claim ? [claim.text] : []],
    ['Checks that failed after it', failures ?? []],
  ];
  const record = sections.flatMap(([title, lines]) => (lines.length ? `${title}:\n${asData(lines.join('\n'))}` : []));
  const steering = heard.map(({ text }) => `- ${text}`).join('\n');
  return [steering && `What the operator said earlier, which still holds:\n${steering}`, ...record]
    .filter(Boolean)
    .join('\n\n');
}

export function formatNotice(notice: Notice, log: PilotLog): string {
  switch (notice.kind) {
    case 'steering':
      return `<operator>\n${notice.text}\n</operator>`;
    case 'todo':
      return fromEngine(
        `The operator edited the TODO list. It is now:\n${asData(formatTodo(log.todo.items).join('\n'))}`,
      );
    case 'takeover': {
      const done = log.deeds.filter(({ path }) => stepOriginOf(path) === 'manual').map(formatPastAction);
      const record = done.length > 0 ? ` What was done by hand:\n${asData(done.join('\n'))}` : '';
      return fromEngine(`A person took the machine over. Look at it afresh before you act.${record}`);
    }
    case 'watchdog':
      return fromEngine(
        `The watchdog has seen a problem. Deal with it, or the job will be blocked.\n${asData(notice.text)}`,
      );
    case 'sent_back':
      return fromEngine(
        `You are not done: checks failed. Put the machine right, then call finish again (attempts left: ${notice.attempts_left}).\n${asData(notice.failures.join('\n'))}`,
      );
  }
}

function formatPastAction({ path, title, intent, status, summary }: PastAction): string {
  return `${path}: ${title}${intent ? ` (to: ${intent})` : ''} -> ${status}${summary ? `: ${summary}` : ''}`;
}
