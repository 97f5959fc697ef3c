import { setTimeout as delay } from 'node:timers/promises';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Rejects with the signal's own reason, which Node's timers would wrap. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(Math.max(0, ms), undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** `AbortSignal.timeout` that always fires. Node.js 20 collects that one as garbage inside `AbortSignal.any`. */
export function abortAfter(ms: number): AbortSignal {
  const controller = new AbortController();
  const abort = (): void =>
    controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
  setTimeout(abort, Math.min(ms, LONGEST_TIMER_MS)).unref();
  return controller.signal;
}

/** Stops waiting for `work` when the signal fires. The work itself goes on. */
export function abortable<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    work
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort))
      .catch(reject);
  });
}

/** The result of `work`, or `undefined` if it takes longer than `ms`. The work itself goes on. */
export async function within<Value>(ms: number, work: Promise<Value>): Promise<Value | undefined> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await Promise.race([
      work,
      new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), ms))),
    ]);
  } finally {
    clearTimeout(timer);
  }
}

/** Pauses that grow from `first` to `longest`. */
export function backoff(first: number, longest: number): () => number {
  let next = first;
  return () => {
    const pause = next;
    next = Math.min(longest, next * 1.5);
    return pause;
  };
}

export interface Polling {
  /** Without it, only the signal ends the wait. */
  forMs?: number;
  signal?: AbortSignal;
  firstPauseMs?: number;
  longestPauseMs?: number;
}

/** Probes until the answer is truthy. Returns `undefined` when the time is up. */
export async function pollUntil<Value>(
  probe: () => Promise<Value | undefined | false> | Value | undefined | false,
  { forMs = Infinity, signal, firstPauseMs = 25, longestPauseMs = 500 }: Polling,
): Promise<Value | undefined> {
  const end = Date.now() + forMs;
  const pause = backoff(firstPauseMs, longestPauseMs);
  for (;;) {
    signal?.throwIfAborted();
    const answer = await probe();
    if (answer) return answer;
    if (Date.now() >= end) return undefined;
    await sleep(Math.min(pause(), end - Date.now()), signal);
  }
}

/** Runs tasks one at a time, in the order given. */
export class Serial {
  private last: Promise<unknown> = Promise.resolve();

  run<Value>(task: () => Promise<Value>): Promise<Value> {
    const result = this.last.then(task);
    this.last = result.catch(() => undefined);
    return result;
  }
}
