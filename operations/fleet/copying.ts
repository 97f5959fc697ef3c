// Keeps this home's copy of a job on another host up to date, so that every reader of evidence works on it unchanged.
import { existsSync } from 'node:fs';
import { copyFiles } from '../../blackbox/copies.js';
import { readCopyNote, writeCopyNote } from '../../blackbox/copy-note.js';
import { statusOfRemoved } from '../../blackbox/removed.js';
import { foldEvents } from '../../blackbox/summaries.js';
import { hostFault, isKind, noAnswer } from '../../domain/errors.js';
import { describeAbsence, type Host } from '../../domain/fleet/hosts.js';
import { DEPTHS, type Depth, type StoredFile } from '../../domain/fleet/remote-calls.js';
import { JOB_ID } from '../../domain/job/job.js';
import { HostRecord } from '../../host/stores/host-record.js';
import type { Call } from '../call.js';
import { findHost, MOST_ASKED, otherHosts } from './directory.js';
import { ask } from './remote-call.js';

/** How a job on another host stands, beyond what its copy says. */
export interface Whereabouts {
  name: string;
  /** Why the copy may be behind. */
  absence?: string;
  waiting_for?: string;
}

// Status must not wait long for a host that has died and is not yet known to be away.
const GLANCE_MS = 5000;

/** The name of a job's host, if that is another. */
export async function hostOfJob(call: Call, job: string): Promise<string | undefined> {
  const { home, engine, pin } = call.session;
  if (!JOB_ID.test(job)) return undefined;
  const folder = home.jobFolder(job);
  if (existsSync(folder) || pin || statusOfRemoved(home, job)) return readCopyNote(folder)?.host;
  const description = await (await engine.connect(call.deadline)).describe(job);
  const name = description ? description.memo?.host : await search(call, job);
  return name === new HostRecord(home).profile?.name ? undefined : name;
}

/** Nothing for a job of this host. Beyond `events`, its children are copied too, wherever they flew. */
export async function refresh(call: Call, job: string, depth: Depth, on?: string): Promise<Whereabouts | undefined> {
  const { home } = call.session;
  const name = on !== undefined && !existsSync(home.jobFolder(job)) ? on : await hostOfJob(call, job);
  const isHere = name === undefined || name === new HostRecord(home).profile?.name;
  const whereabouts = isHere ? undefined : await refreshCopy(call, job, depth, name);
  const children = depth === 'events' ? [] : (foldEvents(home.jobFolder(job)).summary.children ?? []);
  for (const { job_id, host } of children) if (host !== undefined) await refresh(call, job_id, depth, host);
  return whereabouts;
}

/** `from` is a folder in the host's home, and `into` one here. */
export function fetchFiles(call: Call, host: Host, from: string, into: string, files: StoredFile[]): Promise<void> {
  return copyFiles(into, files, async (pieces) => {
    if (Date.now() > call.deadline)
      throw noAnswer(`Evidence is still being copied from ${host.name}. Call again to go on.`);
    const wanted = pieces.map((piece) => ({ ...piece, path: `${from}/${piece.path}` }));
    return (await ask(call, host, 'read', { pieces: wanted })).base64.map((content) => Buffer.from(content, 'base64'));
  });
}

/** A part of the evidence would pass for damaged, so `whole` fails where the others make do with what they have. */
async function refreshCopy(call: Call, job: string, depth: Depth, name: string): Promise<Whereabouts> {
  const isFinal = readCopyNote(call.session.home.jobFolder(job))?.final.includes(depth);
  if (isFinal && depth !== 'whole') return { name };
  let absence: string;
  try {
    const host = await findHost(call, name);
    if (host && host.state !== 'away') return { name, waiting_for: await copy(call, host, job, depth) };
    absence = host ? describeAbsence(host) : `Host ${name} has left the fleet.`;
  } catch (error) {
    if (!isKind(error, 'unreachable') && !isKind(error, 'host') && !isFinal) throw error;
    absence = (error as Error).message;
  }
  if (depth !== 'whole' || isFinal) return { name, absence };
  throw hostFault(`Not all of the evidence of job ${job} is here. ${absence}`);
}

async function copy(call: Call, host: Host, job: string, depth: Depth): Promise<string | undefined> {
  const folder = call.session.home.jobFolder(job);
  const note = readCopyNote(folder) ?? { host: host.name, marks: {}, final: [] };
  const patience = depth === 'whole' ? undefined : GLANCE_MS;
  const first = await ask(call, host, 'listBox', { job, depth, mark: note.marks[depth] }, patience);
  if (first.files.length === 0) return first.waiting_for;
  const files = [...first.files];
  for (let after = first.next; after !== undefined;) {
    const page = await ask(call, host, 'listBox', { job, depth, after });
    files.push(...page.files);
    after = page.next;
  }
  if (!existsSync(folder)) writeCopyNote(folder, note);
  // Events come last, so that none is here before what it names.
  const rankOf = ({ path }: StoredFile): number => Number(path.startsWith('events/')) + Number(path.endsWith('.seal'));
  await fetchFiles(
    call,
    host,
    `jobs/${job}`,
    folder,
    files.toSorted((a, b) => rankOf(a) - rankOf(b)),
  );
  const covered = DEPTHS.slice(0, DEPTHS.indexOf(depth) + 1);
  const marks = { ...note.marks, ...Object.fromEntries(covered.map((each) => [each, first.mark])) };
  writeCopyNote(folder, { ...note, marks, final: [...new Set([...note.final, ...(first.has_ended ? covered : [])])] });
  return first.waiting_for;
}

/** For a job that Temporal has forgotten. */
async function search(call: Call, job: string): Promise<string | undefined> {
  const hosts = (await otherHosts(call)).filter(({ state }) => state !== 'away').slice(0, MOST_ASKED);
  const has = (host: Host): Promise<boolean> =>
    ask(call, host, 'listBox', { job, depth: 'events' }, GLANCE_MS).then(
      ({ files }) => files.length > 0,
      () => false,
    );
  const answers = await Promise.all(hosts.map(has));
  return hosts[answers.indexOf(true)]?.name;
}
