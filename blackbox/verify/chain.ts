// Checks one host's chain of events, and says of each break which event it is and what happened to it.
import type { JobEvent } from '../../domain/job/event.js';
import { clip, plural } from '../../domain/text/format.js';
import { sha256, sizeOf } from '../../host/primitives/files.js';
import { parseEvent, readLines, streamFile, streamsIn } from '../events.js';
import { readSeal, sealPath, type Seal } from '../seal.js';
import { eventFault, type Fault, type Findings } from './findings.js';

export interface Chain {
  events: number;
  /** The hash of its last line. */
  head?: string;
  isSealed: boolean;
}

interface Link {
  line: number;
  seq: number;
  hash: string;
  /** Why this release will not read it, if it claims a newer format. */
  refusal?: Error;
  /** Absent for a line that is no event. */
  event?: Pick<JobEvent, 'prev' | 'type' | 'id'>;
}

export function verifyChain(folder: string, stream: string, findings: Findings): Chain {
  const path = `events/${stream}.jsonl`;
  const report = (what: Fault['what'], seq: number | undefined, message: string): void =>
    void findings.problems.push(eventFault(what, message, { path, seq }));
  const { links, tornBytes } = readLinks(streamFile(folder, stream));
  const found = readSeal(folder, stream);
  const seal = found === 'damaged' ? undefined : found;
  if (found === 'damaged')
    findings.problems.push(eventFault('changed', 'The seal was changed.', { path: sealPath(stream) }));

  const bySeq = new Map<number, Link>();
  const named = new Set([...links.map(({ event }) => event?.prev), seal?.head]);
  for (const link of links) {
    // Of two lines with one number, the chain says which is the original.
    const rival = bySeq.get(link.seq);
    const [kept, extra] = !rival || (named.has(link.hash) && !named.has(rival.hash)) ? [link, rival] : [rival, link];
    bySeq.set(link.seq, kept);
    if (extra) report('added', extra.seq, `Line ${extra.line} was added: there is already an event ${extra.seq}.`);
  }
  const ordered = [...bySeq.values()].sort((a, b) => a.seq - b.seq);
  for (const [first, last] of gapsIn(ordered, seal))
    report(
      'removed',
      first,
      first === last ? `Event ${first} was removed.` : `Events ${first} to ${last} were removed.`,
    );
  for (const link of ordered) {
    const witness = link.seq === seal?.seq ? seal.head : bySeq.get(link.seq + 1)?.event?.prev;
    const isVouched = witness === link.hash;
    if (link.refusal && (isVouched || witness === undefined)) throw link.refusal;
    if (!link.event && isVouched)
      findings.notes.push(`Line ${link.line} of ${path} was damaged by a crash, before the next was written.`);
    else if (!link.event || (witness !== undefined && !isVouched) || (link.seq === 1 && link.event.prev !== null))
      report('changed', link.seq, `${nameOf(link)} was changed.`);
  }
  const inFileOrder = links.filter((link) => bySeq.get(link.seq) === link);
  for (const [index, link] of inFileOrder.entries()) {
    const before = inFileOrder[index - 1];
    if (before && before.seq > link.seq)
      report('reordered', link.seq, `${nameOf(link)} was reordered: it stands after event ${before.seq}.`);
  }

  const end = ordered.find(({ event }) => event?.type === 'job.ended');
  for (const link of ordered.filter(({ seq, event }) => end && seq > end.seq && isNeverLate(event?.type)))
    report('added', link.seq, `${nameOf(link)} was added after the job had ended.`);
  const last = ordered.at(-1);
  if (tornBytes > 0 && (seal?.seq ?? 0) <= (last?.seq ?? 0))
    findings.notes.push(
      `The last write to ${path} was torn by a crash. Its ${plural(tornBytes, 'byte')} are skipped, and no event was lost.`,
    );
  return { events: links.length, head: last?.hash, isSealed: seal !== undefined && seal.seq === last?.seq };
}

/** All that can be read, past a line whose format was changed. */
export function* legibleEvents(folder: string): Generator<JobEvent> {
  for (const file of streamsIn(folder).map((stream) => streamFile(folder, stream))) {
    for (const { bytes } of readLines(file)) {
      const { event } = tryEvent(bytes, file);
      if (event) yield event;
    }
  }
}

function tryEvent(line: Buffer, file: string): { event?: JobEvent; refusal?: Error } {
  try {
    return { event: parseEvent(line, file) };
  } catch (error) {
    return { refusal: error as Error };
  }
}

function readLinks(file: string): { links: Link[]; tornBytes: number } {
  // Measured first, so that a line which a running job adds meanwhile is not taken for a torn one.
  const size = sizeOf(file);
  const links: Link[] = [];
  let read = 0;
  for (const { bytes, end } of readLines(file)) {
    const { event: parsed, refusal } = tryEvent(bytes, file);
    const event = parsed && Number.isSafeInteger(parsed.seq) && parsed.seq > 0 ? parsed : undefined;
    const seq = event?.seq ?? (links.at(-1)?.seq ?? 0) + 1;
    links.push({
      line: links.length + 1,
      seq,
      refusal,
      hash: sha256(bytes),
      event: event && { prev: event.prev, type: event.type, id: event.id },
    });
    read = end;
  }
  return { links, tornBytes: Math.max(0, size - read) };
}

function gapsIn(ordered: Link[], seal: Seal | undefined): [number, number][] {
  const numbers = [0, ...ordered.map(({ seq }) => seq), (seal?.seq ?? 0) + 1];
  return numbers.slice(1).flatMap((seq, index): [number, number][] => {
    const first = (numbers[index] ?? 0) + 1;
    return seq > first ? [[first, seq - 1]] : [];
  });
}

function isNeverLate(type: JobEvent['type'] | undefined): boolean {
  return type === 'job.ended' || type === 'job.started' || type === 'step.started';
}

function nameOf({ seq, event }: Link): string {
  return event ? `Event ${seq} (${clip(`${event.type}, id ${event.id}`, 120)})` : `Event ${seq}`;
}
