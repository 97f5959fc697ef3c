// GET requests to a CI service's JSON API.
import type { z } from 'zod';
import { CheckrideError, machineFault, messageOf, noAnswer } from '../../../domain/errors.js';
import { clip, oneLine, printable } from '../../../domain/text/format.js';
import { readUpTo } from '../../../host/primitives/streams.js';
import { packageVersion } from '../../../host/primitives/version.js';

export interface Service {
  /** How messages name it. */
  title: string;
  /** Its key under `ci` in the settings. */
  key: string;
  root: string;
  token?: string;
  headers?: Record<string, string>;
  signal: AbortSignal;
}

type Query = Record<string, string | number | undefined>;

const LONGEST_ANSWER = 8 * 1024 * 1024;
const REDIRECTS = 3;

export async function get<Answer>(
  service: Service,
  path: string,
  query: Query,
  shape: z.ZodType<Answer>,
): Promise<Answer> {
  const url = new URL(service.root.replace(/\/+$/, '') + path);
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, String(value));
  const { response, body } = await request(service, url).catch((error: unknown) => {
    if (error instanceof CheckrideError) throw error;
    const cause = service.signal.aborted ? 'it took too long' : messageOf((error as Error).cause ?? error);
    throw noAnswer(`${service.title} at ${url.origin} did not answer: ${cause}.`);
  });
  if (!response.ok) throw refusalOf(service, response, body);
  const answer = shape.safeParse(parseJson(body));
  if (answer.success) return answer.data;
  const fix = `Check "base_url" under ci.${service.key}.`;
  throw machineFault(`${url.origin}${url.pathname} did not answer as ${service.title} does. ${fix}`);
}

/** A renamed repository redirects. The token follows only within the same server. */
async function request(service: Service, url: URL, hops = 0): Promise<{ response: Response; body: string }> {
  const { token, signal } = service;
  const headers = {
    'user-agent': `checkride/${packageVersion()}`,
    ...service.headers,
    ...(token && { authorization: `Bearer ${token}` }),
  };
  const response = await fetch(url, { headers, signal, redirect: 'manual' });
  const location = response.status >= 300 && response.status < 400 ? response.headers.get('location') : null;
  if (location === null) return { response, body: await readBody(service, response) };
  await response.body?.cancel();
  const next = new URL(location, url);
  if (next.origin === url.origin && hops < REDIRECTS) return request(service, next, hops + 1);
  const fix = `If it has moved, correct "base_url" under ci.${service.key}.`;
  throw machineFault(`${url.origin} redirects to ${next.origin}, which was not followed. ${fix}`);
}

async function readBody({ title }: Service, { body }: Response): Promise<string> {
  const bytes = await readUpTo(LONGEST_ANSWER, body);
  if (bytes.length > LONGEST_ANSWER) throw machineFault(`The answer of ${title} is past the limit of 8 MiB.`);
  return bytes.toString();
}

function refusalOf({ title, key, token }: Service, { status, headers }: Response, body: string): CheckrideError {
  const said = (parseJson(body) as { message?: unknown } | undefined)?.message;
  const words =
    typeof said === 'string' ? ` (${clip(oneLine(printable(token ? said.replaceAll(token, '…') : said)), 200)})` : '';
  const headline = `${title} answered ${status}${words}.`;
  if (
    status === 429 ||
    (status === 403 && (headers.get('x-ratelimit-remaining') === '0' || headers.has('retry-after')))
  ) {
    const reset = Number(headers.get('x-ratelimit-reset') ?? headers.get('ratelimit-reset')) - Date.now() / 1000;
    const seconds = Math.ceil(Number(headers.get('retry-after')) || (reset > 0 ? reset : 60));
    return noAnswer(`${headline} Its rate limit is used up: try again in ${seconds} s.`);
  }
  if (status >= 500) return noAnswer(`${headline} Try again later.`);
  const login = token ? `Check that the token under ci.${key} may read the project.` : `Set "token" under ci.${key}.`;
  // Both services answer 404 for a private project that the caller may not see.
  const fix = status === 404 ? `Either the project or the id is wrong, or the project is private. ${login}` : login;
  return machineFault(`${headline} ${fix}`);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
