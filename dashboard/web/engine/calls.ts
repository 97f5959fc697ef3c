import type { CallInput, CallName, CallOutput, Viewer } from '../../../domain/dashboard/views.js';
import { messageOf } from '../../../domain/errors.js';
import { token } from './token.js';

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface Answer<Value> {
  value?: Value;
  error?: string;
}

interface Options extends Pick<RequestInit, 'method' | 'body' | 'signal'> {
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
}

const NO_ANSWER = 'The engine did not answer. Run "checkride up", see whether this took effect, and then try again.';

export async function request(path: string, { query = {}, headers, ...init }: Options = {}): Promise<Response> {
  const search = new URLSearchParams(
    Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1])),
  );
  const authorization = `Bearer ${encodeURIComponent(token())}`;
  const response = await fetch(`/api/${path}?${search}`, { ...init, headers: { ...headers, authorization } }).catch(
    () => {
      throw new Refusal(0, NO_ANSWER);
    },
  );
  if (response.ok) return response;
  const body = (await response.json().catch(() => ({}))) as { error?: { message: string } };
  throw new Refusal(response.status, body.error?.message ?? `The engine answered ${response.status}. Reload the page.`);
}

export async function call<Name extends CallName>(
  name: Name,
  input: CallInput<Name>,
  { project, signal }: { project?: string; signal?: AbortSignal } = {},
): Promise<CallOutput<Name>> {
  const response = await request(`calls/${name}`, {
    method: 'POST',
    body: JSON.stringify(input),
    query: { project },
    signal,
  });
  return (await response.json()) as CallOutput<Name>;
}

/** Never rejects: a failure becomes the words that the page shows. */
export function answerOf<Value>(work: Promise<Value>): Promise<Answer<Value>> {
  return work.then(
    (value) => ({ value }),
    (error: unknown) => ({ error: messageOf(error) }),
  );
}

/** A failure shows in the live connection, which has the same token. */
export function askViewer(): Promise<Viewer | undefined> {
  return request('viewer').then(
    (response) => response.json() as Promise<Viewer>,
    () => undefined,
  );
}

/** The address of a copy in the browser's memory, which the caller revokes. */
export async function fetchFile(job: string, path: string, signal?: AbortSignal): Promise<string> {
  const name = path.split('/').map(encodeURIComponent).join('/');
  return URL.createObjectURL(await (await request(`jobs/${encodeURIComponent(job)}/files/${name}`, { signal })).blob());
}
