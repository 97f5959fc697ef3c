/**
 * - `no-answer`: nothing listens, or the connection broke before a request was sent.
 * - `lost`: a request was sent and its reply never came, so it may have taken effect.
 * - `credentials`, `method`, `certificate`: the three ways in which signing in fails.
 * - `protocol`: the answer is not what WinRM would say.
 * - `fault`: the service understood, and said no.
 */
export type Reason = 'no-answer' | 'lost' | 'credentials' | 'method' | 'certificate' | 'protocol' | 'fault';

export class WinRmError extends Error {
  override readonly name = 'WinRmError';

  constructor(
    readonly reason: Reason,
    message: string,
    /** The number of a fault. Its text is localised, so only the number may be matched. */
    readonly code?: number,
  ) {
    super(message);
  }
}

export const FAULTS = {
  accessDenied: 5,
  busy: 170,
  aborted: 995,
  registry: 0x800703fa,
  schema: 0x80338041,
  timedOut: 0x80338029,
  noSuchShell: 0x8033805b,
  operationQuota: 0x803381a6,
} as const;

export function isFault(error: unknown, ...codes: number[]): error is WinRmError & { code: number } {
  return error instanceof WinRmError && error.code !== undefined && codes.includes(error.code);
}

export function hasReason(error: unknown, ...reasons: Reason[]): error is WinRmError {
  return error instanceof WinRmError && reasons.includes(error.reason);
}

export function malformed(what: string): WinRmError {
  return new WinRmError('protocol', `The reply is not valid WinRM: ${what}.`);
}
