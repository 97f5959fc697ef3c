import { outputIncludes, readTail } from '../../blackbox/output.js';
import { detailOf } from '../../domain/action-traits.js';
import type { Check, CheckResult } from '../../domain/check.js';
import { milliseconds } from '../../domain/duration.js';
import { CheckrideError, messageOf } from '../../domain/errors.js';
import { clip, clipStart, oneLine, printable } from '../../domain/text.js';
import { abortAfter } from '../../host/waiting.js';
import { buildCommand, exitCodeOf, isAmong } from '../commands/command-outcome.js';
import { repeat } from '../commands/repeat.js';
import { runCommand } from '../commands/run-command.js';
import type { Performer, StepContext } from '../step-context.js';
import { COMPARED_BYTES, describeExpectations, meetsExpectations, type Observed } from './expectations.js';
import { checkScreen } from './screen.js';

type Finding = Pick<CheckResult, 'passed' | 'actual'>;

const ACTUAL_LENGTH = 500;
const HTTP_MS = 30_000;

export const check: Performer<'check'> = async (action, context) => {
  const identity = { name: action.name ?? detailOf(action), expected: '' };
  if (action.screen) return checkScreen(action, action.screen, identity.name, context);
  context.partial = { check: { ...identity, passed: false, actual: 'no answer' } };
  identity.expected = describeExpectations(action, context);
  const attempt = async (name: string): Promise<CheckResult> => {
    const result = {
      ...identity,
      ...(await observe(action, context, name).catch((error: unknown) => failure(error, context))),
    };
    context.partial = { check: result };
    return result;
  };
  const result = await repeat(
    context,
    context.startedAt + milliseconds(action.within ?? '0'),
    attempt,
    ({ passed }) => passed,
  );
  if (result.passed) return { status: 'ok', summary: 'Passed.', check: result };
  const seen = clipStart(oneLine(printable(result.actual)), 300) || 'no output';
  return { status: 'failed', summary: `Expected ${result.expected}; got: ${seen}`, check: result };
};

function observe(action: Check, context: StepContext, name: string): Promise<Finding> {
  return action.run === undefined ? observeHttp(action, context) : observeCommand(action, action.run, context, name);
}

/** A check that could not look has not passed. It is tried again if `within` allows, and never blocks the job. */
function failure(error: unknown, context: StepContext): Finding {
  if (context.signal.aborted || !(error instanceof CheckrideError)) throw error;
  return { passed: false, actual: error.message };
}

async function observeCommand(action: Check, script: string, context: StepContext, name: string): Promise<Finding> {
  const { folder } = context.job.recorder;
  const ended = await runCommand(context, buildCommand(context, script, action), name);
  const code = exitCodeOf(context, ended);
  const channels = [ended.stdout, ended.stderr];
  const [stdout = '', stderr = ''] = channels.map((file) => readTail(folder, file, 8 * ACTUAL_LENGTH).trim());
  if (!isAmong(code, action.exit)) {
    const said = clipStart([stdout, stderr].join('\n').trim(), ACTUAL_LENGTH);
    return { passed: false, actual: `exit code ${code}${said && `: ${said}`}` };
  }
  const observed = channels.map<Observed>((file) => ({
    whole: () => (file.bytes > COMPARED_BYTES ? undefined : readTail(folder, file, COMPARED_BYTES)),
    includes: (text) => outputIncludes(folder, file, text),
  }));
  const passed = await meetsExpectations(action, observed, context);
  const isAboutStdout = action.equals !== undefined || (passed && stdout !== '');
  return { passed, actual: clipStart(isAboutStdout ? stdout : [stdout, stderr].join('\n').trim(), ACTUAL_LENGTH) };
}

async function observeHttp(action: Check, context: StepContext): Promise<Finding> {
  const url = context.render(action.http ?? '');
  let status: number;
  let size = 0;
  const chunks: Uint8Array[] = [];
  try {
    if (!/^https?:\/\//i.test(url)) throw new Error('it is not an http:// or https:// address');
    const response = await fetch(url, { signal: AbortSignal.any([context.signal, abortAfter(HTTP_MS)]) });
    status = response.status;
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      chunks.push(chunk);
      if ((size += chunk.length) > COMPARED_BYTES) break;
    }
  } catch (error) {
    throw new CheckrideError(
      'machine',
      `GET ${url} failed: ${messageOf((error instanceof Error && error.cause) || error) || 'no answer'}.`,
    );
  }
  const body = context.job.secrets.masker
    .chunk(Buffer.concat(chunks), size > COMPARED_BYTES ? 'cut' : 'complete')
    .bytes.toString();
  const whole = (): string | undefined => (size > COMPARED_BYTES ? undefined : body);
  const includes = (text: string): Promise<boolean | undefined> =>
    Promise.resolve(body.includes(text) || whole()?.includes(text));
  const isStatusRight = action.status?.includes(status) ?? (status >= 200 && status < 300);
  const passed = isStatusRight && (await meetsExpectations(action, [{ whole, includes }], context));
  return { passed, actual: clip(`HTTP ${status} ${body.trim()}`.trim(), ACTUAL_LENGTH) };
}
