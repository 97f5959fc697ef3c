// What the model is told at the start of a turn. All of it is read from the black box, so a retry tells the same.
import { readPicture, storePicture } from '../../blackbox/segments.js';
import type { EventOf } from '../../domain/job/event.js';
import { operationId } from '../../domain/job/job.js';
import type { StepOutcome } from '../../domain/job/outcome.js';
import { asData, briefOf, defuse, formatNotice, fromEngine } from '../../domain/pilot/brief.js';
import { CUT_OFF, GO_ON } from '../../domain/pilot/instructions.js';
import { callPath, PICTURES_KEPT, type Picture, type ToolCall } from '../../domain/pilot/records.js';
import type { Frame } from '../../domain/screen/frame.js';
import { printable } from '../../domain/text/format.js';
import type { JobRuntime } from '../job-runtime.js';
import type { Assignment } from './assignment.js';
import { frameOf, pictureOf } from './pictures.js';
import { screensIn, type Part, type Result } from './segment.js';
import { textPart } from './model.js';

export interface News {
  parts: (Part | Result)[];
  /** The inbox items and ended commands among them. */
  read: string[];
}

/** Where results are looked up: the job's own events, or those before the checkpoint that it goes on from. */
export interface Journal {
  recorder: Pick<JobRuntime['recorder'], 'find'>;
}

// The API documents these words for a computer action that an earlier failure kept from running.
const AFTER_COMPUTER_FAILURE = 'Not executed: an earlier computer action in this turn failed.';
const AFTER_FAILURE = 'Not executed: an earlier call in this turn failed.';
const DROPPED = 'Not executed: something came up first. Read on, and call it again if it still makes sense.';
// Paths on the host and places in the screen's own pixels, neither of which a pilot can use.
const LEFT_OUT = 'stdout_path stderr_path from files saved_to frame_id sha256 width height screen pointer found'.split(
  ' ',
);

/** The first message of a segment. `last` is the turn before it, whose calls may not have been answered. */
export async function opening(assignment: Assignment, last?: EventOf<'pilot.turn'>): Promise<News> {
  const { job, site } = assignment;
  const { folder, summary } = job.recorder;
  const brief = briefOf(summary.pilot);
  const sections = [
    assignment.describe(),
    site.earlier && `This job follows job ${site.earlier.job}, whose record is:\n${site.earlier.brief}`,
    brief && `You have been at work already. This is the record so far.\n\n${brief}`,
  ];
  const seen = summary.pilot.pictures.length > 0 ? summary.pilot.pictures : inheritPictures(assignment, folder);
  const unseen = last?.path === assignment.step.path ? screensIn((await sequel(assignment, last)).parts) : [];
  const pictures = [...seen, ...unseen].slice(-PICTURES_KEPT);
  const caption = textPart(fromEngine('The newest screenshots, oldest first. The screen may have changed since.'));
  const shown = pictures.map((picture): Part => ({ type: 'picture', ...picture }));
  const text = textPart(fromEngine(sections.filter(Boolean).join('\n\n')));
  return { parts: [text, ...(shown.length > 0 ? [caption, ...shown] : [])], read: [] };
}

/** The answer to the model's last reply. */
export async function sequel(
  assignment: Assignment,
  last: EventOf<'pilot.turn'>,
  journal: Journal = assignment.job,
): Promise<News> {
  const { job, step, site } = assignment;
  if (last.reception === 'discarded') return { parts: [textPart(fromEngine(CUT_OFF))], read: [] };
  if (last.calls.length === 0)
    return { parts: last.stop_reason === 'pause_turn' ? [] : [textPart(fromEngine(GO_ON))], read: [] };
  const { folder } = job.recorder;
  const news: News = { parts: [], read: [] };
  let hasFailed = false;
  let unseen: Frame | undefined;
  for (const [index, call] of last.calls.entries()) {
    // A claim that the model made in plain words has no call to answer.
    if (call.id === '') continue;
    const path = callPath(last.path, last.turn, index);
    const outcome = outcomeOf(journal, path);
    const { text, error }: ReturnType<typeof answerTo> = outcome
      ? { text: describeOutcome(outcome), error: outcome.status !== 'ok' }
      : answerTo(journal, call, path, hasFailed);
    hasFailed ||= error === true && text !== DROPPED;
    const content: Part[] = [textPart(defuse(text))];
    if (outcome && call.type === 'step') {
      news.read.push(path);
      unseen = step.machine !== undefined && call.step.machine === step.machine ? frameOf(outcome) : undefined;
      if (unseen && call.step.action.kind === 'screenshot' && !error) {
        const picture = await pictureOf(folder, unseen, site.screenshot_width);
        content[0] = { type: 'picture', ...picture, frame_id: call.name === 'zoom' ? undefined : picture.frame_id };
        unseen = undefined;
      }
    }
    news.parts.push({
      type: 'tool_result',
      tool_use_id: call.id,
      toolset_name: call.toolset,
      is_error: error,
      content,
    });
  }
  // Input ends with a settled frame anyway. Showing it saves the turn that would ask for it.
  if (unseen) {
    const picture = await pictureOf(folder, unseen, site.screenshot_width);
    news.parts.push(textPart(fromEngine('The screen after your last action:')), { type: 'picture', ...picture });
  }
  return news;
}

/** Adds the commands that have ended since they were left running. */
export function addEndings(job: JobRuntime, news: News): void {
  for (const path of job.recorder.summary.pilot.left_running) {
    const outcome = news.read.includes(path) ? undefined : outcomeOf(job, path);
    if (!outcome) continue;
    news.parts.push(textPart(fromEngine(`The command ${path} has ended.\n${asData(describeOutcome(outcome))}`)));
    news.read.push(path);
  }
}

export function addInbox(job: JobRuntime, news: News): void {
  const log = job.recorder.summary.pilot;
  for (const notice of log.inbox) {
    news.parts.push(textPart(formatNotice(notice, log)));
    news.read.push(notice.id);
  }
}

/** That of the last execution: a call that asked a question is made again once it is confirmed. */
export function outcomeOf(job: Journal, path: string, execution = 1): StepOutcome | undefined {
  const outcome = job.recorder.find(`${operationId(path, execution)}/ended`, 'step.ended')?.outcome;
  return (outcome?.status === 'needs_confirmation' && outcomeOf(job, path, execution + 1)) || outcome;
}

function answerTo(job: Journal, call: ToolCall, path: string, hasFailed: boolean): { text: string; error?: boolean } {
  if (hasFailed) return { text: call.toolset ? AFTER_COMPUTER_FAILURE : AFTER_FAILURE, error: true };
  if (call.type === 'answer') return call;
  return job.recorder.find(`${path}/result`, 'pilot.result') ?? { text: DROPPED, error: true };
}

function describeOutcome({ status, summary, data = {} }: StepOutcome): string {
  if (status === 'needs_confirmation') return `Not done, because only a person may allow it: ${summary}`;
  const { stdout, stderr, result, exit_code, truncated, ...rest } = data;
  const facts = Object.entries(rest).filter(([key]) => !LEFT_OUT.includes(key));
  const texts = Object.entries({ stdout, stderr, result }).filter(
    ([, text]) => typeof text === 'string' && text !== '',
  );
  const words = typeof data.saved_to === 'string' ? summary.replaceAll(data.saved_to, 'shown below') : summary;
  return [
    status === 'ok' ? words : `${status}: ${words}`,
    ...(facts.length > 0 ? [JSON.stringify(Object.fromEntries(facts))] : []),
    ...texts.map(([name, text]) => `${name}${truncated ? ' (at most its end)' : ''}:\n${printable(String(text))}`),
  ].join('\n');
}

/** They are copied, so that this job's black box opens without the other's. One that is gone is left out. */
function inheritPictures({ job, site: { earlier } }: Assignment, folder: string): Picture[] {
  return (earlier?.pictures ?? []).flatMap((picture) => {
    try {
      const bytes = readPicture(job.home.jobFolder(earlier?.job ?? ''), picture);
      return { ...picture, path: storePicture(folder, bytes, picture.path.endsWith('.png') ? 'png' : 'jpeg') };
    } catch {
      return [];
    }
  });
}
