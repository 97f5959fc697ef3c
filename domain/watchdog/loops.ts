// Tells a pilot that gets nowhere: it does again what it did before, and gets again what it got before.
import type { StepOutcome } from '../job/outcome.js';
import type { MoveKind } from '../steps/trait-types.js';

export interface PilotMove {
  kind: MoveKind;
  title: string;
  /** Digests of what was done, and of what came of it. */
  action: string;
  result: string;
  at: number;
}

export interface Loop {
  repeats: number;
  /** The titles of the actions that go round. */
  cycle: string[];
  /** It only waits and looks, which is sound for as long as a step may be quiet. */
  isPolling: boolean;
  ms: number;
}

export const MOVES_KEPT = 100;

export function loopIn(moves: PilotMove[]): Loop | undefined {
  const seen = new Set<string>();
  const results = new Map<string, number>();
  let streak: PilotMove[] = [];
  let freshLooks = 0;
  for (const move of moves) {
    const pair = `${move.action} ${move.result}`;
    const known = results.get(move.action) ?? 0;
    if (!seen.has(pair)) results.set(move.action, known + 1);
    // A blinking cursor gives each screen two faces, and the second may come late.
    const isBlink = move.kind === 'act' && known === 1;
    // A clock on the screen makes a look fresh now and then, so a fresh look forgives one repeat and not all.
    if (seen.has(pair)) streak.push(move);
    else if (move.kind === 'look') freshLooks++;
    else if (move.kind !== 'pause' && !isBlink) [streak, freshLooks] = [[], 0];
    if (freshLooks > streak.length + 1) [streak, freshLooks] = [[], 1];
    seen.add(pair);
  }
  const doings = streak.filter(({ kind }) => kind === 'act' || kind === 'command');
  const counted = doings.length > 0 ? doings : streak;
  const counts = new Map<string, number>();
  for (const { action } of counted) counts.set(action, (counts.get(action) ?? 0) + 1);
  const most = Math.max(0, ...counts.values());
  // The first look of a streak is fresh by nature.
  const repeats = most - Math.max(0, freshLooks - 1);
  if (repeats <= 0) return undefined;
  const going = counted.filter(({ action }) => (counts.get(action) ?? 0) >= most / 2);
  return {
    repeats,
    cycle: [...new Map(going.map(({ action, title }) => [action, title])).values()],
    isPolling: streak.some(({ kind }) => kind === 'pause') && !streak.some(({ kind }) => kind === 'act'),
    ms: (streak.at(-1)?.at ?? 0) - (streak[0]?.at ?? 0),
  };
}

/** Leaves out what differs from one try to the next though nothing has changed. */
export function resultOf({ status, summary, data = {} }: StepOutcome): string {
  if (status === 'ok' && data.changed === false) return 'unchanged';
  if (status === 'ok' && typeof data.sha256 === 'string') return digest(data.sha256);
  const { stdout, stderr, result } = data;
  const text = JSON.stringify([status, summary.replace(/[\da-f]{64}/g, ''), stdout, stderr, result]);
  return digest(text.replace(status === 'ok' ? /\d\d:\d\d:\d\d([.,]\d+)?/g : /\d+/g, '#'));
}

/** FNV-1a. It only has to tell a hundred moves apart. */
export function digest(text: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(36);
}
