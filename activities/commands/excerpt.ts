// What a failed command shows: the line of its script, and the lines of its output that say why.
import { readTail } from '../../blackbox/output.js';
import type { Excerpt } from '../../domain/job/outcome.js';
import { clip, oneLine, printable } from '../../domain/text/format.js';
import { causeIn } from '../../domain/text/output-cause.js';
import { formatReference, renderTemplate } from '../../domain/text/template.js';
import type { StepContext } from '../step-context.js';
import type { EndedCommand } from './open-command.js';

const SEARCHED_BYTES = 256 * 1024;
const COMMAND_LENGTH = 500;
const QUOTED_LENGTH = 700;

/** `script` is the text in the plan. A program that Checkride chose has none, and goes by the step's title. */
export function excerptOf(context: StepContext, ended: EndedCommand, script: string | undefined): Excerpt {
  const { folder } = context.job.recorder;
  const [stdout, stderr] = [ended.stdout, ended.stderr].map((file) => readTail(folder, file, SEARCHED_BYTES));
  const quotations = causeIn({ stdout: stdout ?? '', stderr: stderr ?? '' }).filter(({ lines }) => lines.length > 0);
  return {
    ...commandOf(context, script, ended.end.state === 'exited' && ended.end.code !== 0 ? ended.end.line : undefined),
    lines: quotations.flatMap(({ lines }) => lines),
    file: quotations[0] && ended[quotations[0].channel].path,
  };
}

export function commandOf(context: StepContext, script?: string, line?: number): Pick<Excerpt, 'command' | 'line'> {
  const lines = (script ?? context.request.step.title).trimEnd().split('\n');
  const isNamed = line !== undefined && lines.length > 1 && line <= lines.length;
  const rest = isNamed ? lines.slice(line - 1) : lines;
  const end = isNamed ? rest.findIndex((each) => !/(\\|\||&&)\s*$/.test(each)) : -1;
  const command = renderTemplate(rest.slice(0, end < 0 ? undefined : end + 1).join('\n'), (reference) =>
    reference.namespace === 'vars' ? context.valueOf(reference) : formatReference(reference),
  );
  // Masked first, because a secret that is cut in two is no longer known for one.
  const shown = clip(printable(context.job.secrets.masker.text(command)).trim(), COMMAND_LENGTH);
  return { command: shown, line: isNamed ? line : undefined };
}

/** Follows the exit code in a sentence. */
export function placeOf({ command, line }: Excerpt): string {
  return line === undefined ? '' : `, at line ${line} (${clip(oneLine(command), 120)})`;
}

export function quote(lines: string[]): string {
  return clip(lines.map(oneLine).join(' | '), QUOTED_LENGTH);
}

/** Ends a sentence about a command. */
export function wordsOf({ lines }: Excerpt): string {
  return lines.length === 0 ? '.' : `. It said: ${quote(lines)}`;
}
