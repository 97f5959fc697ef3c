import { messageOf } from '../errors.js';

/** An `error` stops jobs from running. A `warning` stops only those that need the thing. */
export type Verdict =
  { level: 'ok'; detail: string; fix?: undefined } | { level: 'warning' | 'error'; detail: string; fix: string };
export type Finding = Verdict & { name: string };

export const fine = (detail: string): Verdict => ({ level: 'ok', detail });

/** `fix` goes with an error that the examination throws. */
export async function examine(name: string, fix: string, look: () => Promise<Verdict> | Verdict): Promise<Finding> {
  try {
    return { name, ...(await look()) };
  } catch (error) {
    return { name, level: 'error', detail: messageOf(error), fix };
  }
}
