// `equals`, `contains`, `not_contains`, `words` and `matches`. Stored output is masked, so expected text is masked the same way.
import { runInNewContext } from 'node:vm';
import type { Check } from '../../domain/check.js';
import { CheckrideError, codeOf, messageOf } from '../../domain/errors.js';
import { renderTemplate } from '../../domain/template.js';
import { clip, formatBytes } from '../../domain/text.js';
import { hasWords } from '../../domain/words.js';
import type { StepContext } from '../step-context.js';

/** One channel of text. An answer is `undefined` when the text is too long to give it. */
export interface Observed {
  whole(): string | undefined;
  includes(text: string): Promise<boolean | undefined>;
}

export const COMPARED_BYTES = 8 * 1024 * 1024;
const MATCH_MS = 1000;

/** `equals` reads only the first channel, so that a warning cannot spoil a value. The others read all of them. */
export async function meetsExpectations(check: Check, channels: Observed[], context: StepContext): Promise<boolean> {
  const appears = async (template: string): Promise<boolean> => {
    const text = expectedText(template, context);
    if (text === '')
      throw new CheckrideError('input', `${template} is empty, and every output contains the empty text.`);
    return (await Promise.all(channels.map((channel) => channel.includes(text)))).map(known).includes(true);
  };
  if (check.equals !== undefined && tidy(known(channels[0]?.whole())) !== tidy(expectedText(check.equals, context)))
    return false;
  for (const template of check.contains ?? []) if (!(await appears(template))) return false;
  for (const template of check.not_contains ?? []) if (await appears(template)) return false;
  for (const template of check.words ?? []) {
    const words = expectedText(template, context).trim();
    if (words === '') throw new CheckrideError('input', `${template} is empty, so there is no word to look for.`);
    if (!channels.some((channel) => hasWords(known(channel.whole()), words))) return false;
  }
  if (check.matches === undefined) return true;
  const pattern = renderTemplate(check.matches, (reference) =>
    context.job.secrets.masker.text(context.valueOf(reference)).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'),
  );
  const texts = channels.map((channel) => tidy(known(channel.whole())));
  return texts.some((text, index) => (index === 0 || text !== '') && matches(pattern, text));
}

export function describeExpectations(check: Check, context: StepContext): string {
  const shown = (template: string): string => JSON.stringify(clip(expectedText(template, context), 200));
  const ending =
    check.run === undefined
      ? `HTTP ${check.status?.join(' or ') ?? '2xx'}`
      : `exit code ${(check.exit ?? [0]).join(' or ')}`;
  const clauses = [
    ...(check.equals === undefined ? [] : [`equal to ${shown(check.equals)}`]),
    ...(check.contains ?? []).map((template) => `containing ${shown(template)}`),
    ...(check.not_contains ?? []).map((template) => `not containing ${shown(template)}`),
    ...(check.words ?? []).map((template) => `with the whole words ${shown(template)}`),
    ...(check.matches === undefined ? [] : [`matching /${clip(expectedText(check.matches, context), 200)}/`]),
  ];
  return clip(clauses.length === 0 ? ending : `${ending} and output ${clauses.join(' and ')}`, 500);
}

function expectedText(template: string, context: StepContext): string {
  const text = context.render(template);
  return context.job.secrets.masker.text(text);
}

function tidy(text: string): string {
  return text.replaceAll('\r\n', '\n').trim();
}

function known<Answer>(answer: Answer | undefined): Answer {
  if (answer !== undefined) return answer;
  throw new CheckrideError(
    'input',
    `The output is past the ${formatBytes(COMPARED_BYTES)} that can be compared. Filter it in the command.`,
  );
}

// A pattern can backtrack for hours on a guest's output, and every job shares the worker's one thread.
function matches(pattern: string, text: string): boolean {
  try {
    return runInNewContext('new RegExp(pattern, "m").test(text)', { pattern, text }, { timeout: MATCH_MS }) === true;
  } catch (error) {
    const isSlow = codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    throw new CheckrideError(
      'input',
      isSlow ? `The pattern took longer than ${MATCH_MS} ms on this output. Simplify it.` : messageOf(error),
    );
  }
}
