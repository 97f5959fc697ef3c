// A command's output as the command printed it. The black box has it masked, so what each mask hides is sealed with the
// job's secrets, and goes when they do.
import { readRange } from '../../blackbox/output.js';
import { hostFault, type CheckrideError } from '../../domain/errors.js';
import { outputPath, type Channel, type EventOf } from '../../domain/job/event.js';
import type { Hidden } from '../../domain/text/masker.js';
import { SecretStore } from '../../host/stores/secret-store.js';
import type { JobRuntime } from '../job-runtime.js';

/** A part of some output, as it was printed. */
export interface Piece {
  real: Buffer;
  /** Where a byte of it lies in the masked output. */
  placeOf(at: number): number;
}

type Stored = [at: number, length: number, base64: string];

/** Before the event that names the piece, which begins at `start` of the stored output. */
export function keepHidden(job: JobRuntime, command: string, channel: Channel, start: number, hidden: Hidden[]): void {
  const stored = hidden.map<Stored>(({ at, length, real }) => [at, length, real.toString('base64')]);
  storeOf(job).set(`${command}-${channel}-${start}`, JSON.stringify(stored));
}

export function* realOutput(job: JobRuntime, command: string, channel: Channel): Generator<Piece> {
  const { recorder } = job;
  const pieceAt = (start: number): EventOf<'command.output'> | undefined =>
    recorder.find(`${command}/${channel}/${start}`, 'command.output');
  for (let event = pieceAt(0); event; event = pieceAt(event.end)) {
    const masked = readRange(recorder.folder, outputPath(command, channel), event.start, event.end);
    if (masked.length < event.end - event.start) throw unreadable('Its file in the black box was cut short');
    yield unmask(masked, event.masked ? hiddenIn(job, event) : [], event.start);
  }
}

/** `start` is the place of `masked` in the whole output. */
export function unmask(masked: Buffer, hidden: Hidden[], start = 0): Piece {
  const endOf = (index: number): number => (hidden[index]?.at ?? 0) + (hidden[index]?.length ?? 0);
  const parts = hidden.flatMap(({ at, real }, index) => [masked.subarray(endOf(index - 1), at), real]);
  return {
    real: Buffer.concat([...parts, masked.subarray(endOf(hidden.length - 1))]),
    placeOf: (realAt) => {
      let place = realAt;
      for (const { at, length, real } of hidden) if (place > at) place = Math.max(at, place + length - real.length);
      return start + place;
    },
  };
}

/** Nothing if there is more than `limit` bytes of it. */
export function textOf(pieces: Iterable<Piece>, limit: number): string | undefined {
  const parts: Buffer[] = [];
  let size = 0;
  for (const { real } of pieces) {
    if ((size += real.length) > limit) return undefined;
    parts.push(real);
  }
  return Buffer.concat(parts).toString();
}

function hiddenIn(job: JobRuntime, { command, channel, start }: EventOf<'command.output'>): Hidden[] {
  const stored = storeOf(job).get(`${command}-${channel}-${start}`);
  if (stored === undefined) throw unreadable("What its masks hide is gone from the home's secrets");
  return (JSON.parse(stored) as Stored[]).map(([at, length, real]) => ({
    at,
    length,
    real: Buffer.from(real, 'base64'),
  }));
}

function storeOf({ home, spec }: JobRuntime): SecretStore {
  return SecretStore.ofOutput(home, spec.root, spec.id);
}

function unreadable(reason: string): CheckrideError {
  return hostFault(`The command's output cannot be read. ${reason}. Start the job again.`);
}
