// The screen that an inspection shows: the live one, or else the black box's.
import { join } from 'node:path';
import { badInput, messageOf } from '../domain/errors.js';
import type { Inspection, ScreenView } from '../domain/inspector/inspection.js';
import { decisiveIssue } from '../domain/inspector/register.js';
import type { JobRequest } from '../domain/inspector/request.js';
import type { JobSpec } from '../domain/job/job.js';
import type { JobStatus } from '../domain/job/status.js';
import type { Summary } from '../domain/job/summary.js';
import type { MachineSpec } from '../domain/machine/machine.js';
import { hasScreen } from '../domain/providers/index.js';
import type { MachineReads } from '../domain/machine/reads.js';
import { wholeOf } from '../domain/screen/frame.js';
import { readingOf } from '../domain/screen/reading.js';
import { wordingOf, type Label } from '../domain/screen/text-match.js';
import type { Masker } from '../domain/text/masker.js';
import { suggestion } from '../domain/text/spelling.js';
import { isInside } from './paths.js';
import { readSpec } from './spec.js';
import { stillAt } from './video/frame-log.js';
import { FramePlayer } from './video/frame-player.js';
import type { Pixels } from './video/patch.js';

export interface Subject {
  folder: string;
  status: JobStatus;
  summary: Summary;
}

/** The inspector's roles. */
export interface Sight {
  screenshot: MachineReads['screenshot'];
  /** The text in a stored picture. */
  read(file: string, spec: JobSpec): Promise<Label[]>;
  /** Puts a picture into a passing file outside the black box, and returns that. */
  develop(picture: Pixels): Promise<string>;
  /** Throws if a secret that may be on the screen can no longer be had. */
  masker(spec: JobSpec): Masker;
}

export type Wish = Pick<JobRequest, 'size' | 'audience' | 'machine' | 'closed'>;
type View = Omit<ScreenView, 'text'>;

const PIECES_SHOWN = 200;

export function isClosed({ name, agents }: MachineSpec, { audience, closed = [] }: Omit<Wish, 'size'>): boolean {
  return closed.includes(name) || (audience === 'agent' && agents === 'off');
}

export async function viewScreen(
  subject: Subject,
  wish: Wish,
  sight: Sight,
): Promise<Pick<Inspection, 'screen' | 'note'>> {
  const spec = readSpec(subject.folder);
  const machine = spec && machineOf(spec, subject.summary, wish.machine);
  if (!spec || !machine) return { note: spec ? 'The job has no machine with a screen.' : 'The job has not begun.' };
  if (isClosed(machine, wish)) return { note: `${machine.name} is closed to agents, so its screen is not shown.` };
  const view =
    (await liveScreen(subject, spec, machine, sight)) ??
    (await recordedScreen(subject, machine, sight).catch(() => undefined)) ??
    lastFrame(subject, machine);
  if (!view) return { note: `${machine.name} shows nothing now, and the black box has no picture of it.` };
  try {
    const masker = sight.masker(spec);
    return { screen: { ...view, text: piecesOf(await sight.read(view.saved_to, spec), view, masker) } };
  } catch (error) {
    return { screen: { ...view, text: [] }, note: `Its text was not read. ${messageOf(error)}` };
  }
}

/** A job that has ended, or is still queued, does not hold the machine, which may be showing another's work. */
async function liveScreen(
  { summary, status }: Subject,
  { site: { environment } }: JobSpec,
  machine: MachineSpec,
  sight: Sight,
): Promise<View | undefined> {
  if (status.phase === 'finished' || summary.phase === 'queued') return undefined;
  const shot = await sight.screenshot({ machine, environment, view: {} }).catch(() => undefined);
  if (!shot?.frame) return undefined;
  const { saved_to, frame_id, width, height } = shot.frame;
  return { machine: machine.name, live: true, at: new Date().toISOString(), saved_to, frame_id, width, height };
}

/** Clean-up wipes the screen that explains a failure, so a failed job is shown as it was then. */
async function recordedScreen(
  { folder, summary }: Subject,
  { name }: MachineSpec,
  sight: Sight,
): Promise<View | undefined> {
  const framePlayer = new FramePlayer(folder, name);
  const failure = summary.ending?.status === 'FAILED' ? decisiveIssue(summary) : undefined;
  const until = stillAt(framePlayer.stills, failure ? Date.parse(failure.at) : Infinity);
  const index = framePlayer.stills.findLastIndex(({ width }, place) => place <= until && width > 0);
  const [still, picture] = [framePlayer.stills[index], await framePlayer.show(index)];
  if (!still || !picture) return undefined;
  const { width, height } = picture;
  return {
    machine: name,
    live: false,
    at: new Date(still.at).toISOString(),
    saved_to: await sight.develop(picture),
    width,
    height,
  };
}

function lastFrame({ folder, summary }: Subject, { name }: MachineSpec): View | undefined {
  const frame = summary.trail.frames.find(({ machine }) => machine === name);
  if (!frame || !isInside(frame.path)) return undefined;
  const { machine, at, path, frame_id, width, height } = frame;
  return { machine, live: false, at, saved_to: join(folder, path), frame_id, width, height };
}

function machineOf({ site }: JobSpec, { watch, trail }: Summary, wanted: string | undefined): MachineSpec | undefined {
  const screens = Object.values(site.machines).filter(hasScreen);
  const named = (name: string | undefined): MachineSpec | undefined =>
    screens.find((machine) => machine.name.toLowerCase() === name?.toLowerCase());
  if (wanted === undefined) {
    const recent = [watch.alarms.at(-1), Object.values(watch.steps).at(-1), trail.frames.at(-1)];
    return recent.map((each) => named(each?.machine)).find(Boolean) ?? screens[0];
  }
  if (named(wanted)) return named(wanted);
  const hint = suggestion(
    wanted,
    screens.map(({ name }) => name),
  );
  throw badInput(`The job has no machine with a screen that is called "${wanted}". ${hint}`);
}

/** A piece that shares its line with a secret is left out. */
function piecesOf(labels: Label[], size: View, masker: Masker): ScreenView['text'] {
  const { words } = readingOf(labels, { region: wholeOf(size), size }, masker);
  const safe = new Set(words.map(({ x, y }) => `${x} ${y}`));
  return labels
    .filter((label) => label.words.every(({ x, y }) => safe.has(`${x} ${y}`)))
    .sort((a, b) => a.y - b.y || a.x - b.x)
    .slice(0, PIECES_SHOWN)
    .map((label) => ({ text: wordingOf(label), x: label.x, y: label.y, width: label.width, height: label.height }));
}
