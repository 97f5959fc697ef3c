// Whether a black box still is what the worker wrote. It reads the folder and nothing else.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../domain/errors.js';
import { emptySummary, type Summary } from '../../domain/job/summary.js';
import { clip } from '../../domain/text/format.js';
import { listIfPresent, sha256, sha256OfFile } from '../../host/primitives/files.js';
import { filesIn, isDisposable } from '../paths.js';
import { foldEvents } from '../summaries.js';
import { videoStem } from '../video/frame-log.js';
import { readVideoMap } from '../video/video.js';
import { legibleEvents, verifyChain, type Chain } from './chain.js';
import { claimsOf } from './claims.js';
import { FileCheck } from './files.js';
import { eventFault, type Findings } from './findings.js';

export interface Verification extends Findings {
  ok: boolean;
  /** Its last event is vouched for too, which it is once the job has ended. */
  sealed: boolean;
  /** Stands for all of the evidence. Kept elsewhere, it shows a chain that was forged anew. */
  head: string | null;
  events: number;
  files: number;
}

const STRAYS_SHOWN = 5;

export async function verifyBlackBox(folder: string): Promise<Verification> {
  const findings: Findings = { problems: [], notes: [] };
  const streams = new Set(
    listIfPresent(join(folder, 'events')).flatMap((name) => /^(.+)\.(jsonl|seal)$/.exec(name)?.[1] ?? []),
  );
  const chains = [...streams].sort().map((stream) => verifyChain(folder, stream, findings));
  const events = chains.reduce((sum, chain) => sum + chain.events, 0);
  if (events === 0 && findings.problems.length === 0)
    findings.problems.push(eventFault('removed', 'All events were removed.'));

  const files = new FileCheck(folder, findings);
  const filmed = new Set<string>();
  let hasEnded = false;
  for (const event of legibleEvents(folder)) {
    try {
      for (const claim of claimsOf(event)) files.add(claim);
      if (event.type === 'footage') filmed.add(String(event.machine));
      if (event.type === 'job.ended') hasEnded = true;
    } catch {
      const message = `Event ${event.seq} is not as Checkride writes a ${clip(String(event.type), 40)}.`;
      findings.problems.push(eventFault('changed', message, { seq: event.seq }));
    }
  }
  await files.run(hasEnded);
  for (const machine of filmed) await verifyVideo(folder, machine, findings);
  if (findings.problems.length === 0) verifyCache(folder, findings);
  const sealed = chains.length > 0 && chains.every(({ isSealed }) => isSealed);
  if (hasEnded && !sealed && findings.problems.length === 0)
    findings.notes.push('Nothing vouches for the last event: the seal is missing or behind, as after a crash.');
  if (hasEnded) noteStrays(folder, files.paths, filmed, findings);
  return {
    ok: findings.problems.length === 0,
    sealed,
    head: headOf(chains),
    events,
    files: files.paths.size,
    ...findings,
  };
}

function headOf(chains: Chain[]): string | null {
  const heads = chains.flatMap(({ head }) => head ?? []);
  return heads.length > 1 ? sha256(heads.join('\n')) : (heads[0] ?? null);
}

async function verifyVideo(folder: string, machine: string, { problems, notes }: Findings): Promise<void> {
  const path = `${videoStem(machine)}.webm`;
  const map = readVideoMap(folder, machine);
  if (!existsSync(join(folder, path))) return;
  if (!map) return void notes.push(`${path} has lost its map, so it is not evidence. A report makes both again.`);
  if (map.sha256 === (await sha256OfFile(join(folder, path)))) return;
  const message = `The video ${path} was changed. Delete it, and a report makes it again from the frame log.`;
  problems.push({ what: 'changed', item: 'video', path, message });
}

/** Status trusts the cache, so a verdict that was changed there would mislead as well. */
function verifyCache(folder: string, { problems }: Findings): void {
  const gist = ({ ending, checks, started }: Summary): string => JSON.stringify([ending, checks, started?.scope]);
  const foldAfresh = (): Summary => foldEvents(folder, { cursor: {}, summary: emptySummary() }).summary;
  let truth: Summary;
  try {
    truth = foldAfresh();
  } catch (error) {
    const message = `An event is not as Checkride writes it (${clip(messageOf(error), 200)}).`;
    return void problems.push(eventFault('changed', message));
  }
  try {
    const cached = foldEvents(folder).summary;
    // A job that runs may have moved on between the two readings.
    if (truth.ending ? gist(cached) === gist(truth) : !cached.ending || foldAfresh().ending) return;
  } catch {
    // It is not even a summary.
  }
  const message =
    'summary.json does not agree with the events: one of them was changed. Delete it, and status reads the events.';
  problems.push({ what: 'changed', item: 'cache', path: 'summary.json', message });
}

function noteStrays(folder: string, named: Set<string>, filmed: Set<string>, { notes, problems }: Findings): void {
  const derived = [...filmed].flatMap((machine) => ['webm', 'json'].map((end) => `${videoStem(machine)}.${end}`));
  const strays = filesIn(folder).filter(
    (path) =>
      !named.has(path) &&
      !derived.includes(path) &&
      !isDisposable(path) &&
      !/^events\/|^files\/[^/]+\/content$/.test(path),
  );
  for (const path of strays.filter((stray) => /^video\/.*\.reel$/.test(stray))) {
    const message = `The frame log ${path} was added: no event names it.`;
    problems.push({ what: 'added', item: 'footage', path, message });
  }
  const more = strays.length > STRAYS_SHOWN ? `, and ${strays.length - STRAYS_SHOWN} more` : '';
  if (strays.length > 0)
    notes.push(`No event names these, so they are not evidence: ${strays.slice(0, STRAYS_SHOWN).join(', ')}${more}.`);
}
