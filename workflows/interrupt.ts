import { CancellationScope, condition, isCancellation, sleep } from '@temporalio/workflow';

/** Gives up waiting for an activity once `isOver`, and then returns nothing. The worker's execution goes on. */
export async function unless<Value>(isOver: () => boolean, work: () => Promise<Value>): Promise<Value | undefined> {
  const scope = new CancellationScope();
  let isSettled = false;
  const result = scope
    .run(work)
    .catch((error: unknown) => {
      if (isCancellation(error)) return undefined;
      throw error;
    })
    .finally(() => (isSettled = true));
  await Promise.race([result, condition(() => isSettled || isOver())]);
  if (!isSettled) scope.cancel();
  return result;
}

/** Calls `onLate` once `limitMs` have passed `since`, unless the scope that it returns is cancelled first. */
export function startTimeLimit(since: number, limitMs: number | undefined, onLate: () => void): CancellationScope {
  const timer = new CancellationScope();
  if (limitMs !== undefined)
    timer.run(() => sleep(Math.max(1, since + limitMs - Date.now()))).then(onLate, () => undefined);
  return timer;
}
