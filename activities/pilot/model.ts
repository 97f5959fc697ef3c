// One streamed call of the Messages API, and what each way of failing means for the job.
import type Anthropic from '@anthropic-ai/sdk';
import { milliseconds } from '../../domain/text/duration.js';
import { messageOf } from '../../domain/errors.js';
import type { Usage } from '../../domain/pilot/budget.js';
import { API_KEY, type PilotSite } from '../../domain/pilot/records.js';
import { clip, oneLine } from '../../domain/text/format.js';

export type ModelRequest = Anthropic.MessageStreamParams;

export type ModelFault =
  /** It passes: try again, no sooner than `after_ms`. */
  | { kind: 'passing'; reason: string; after_ms?: number }
  /** The API will not take this conversation. It may take a new one. */
  | { kind: 'rejected'; reason: string }
  /** Only a person can mend it. */
  | { kind: 'standing'; reason: string };

// Pings keep a stream from ever counting as stalled.
const LONGEST_CALL_MS = 30 * 60_000;

export async function callModel(
  site: Pick<PilotSite, 'model' | 'base_url' | 'stall'>,
  apiKey: string,
  request: ModelRequest,
  signal: AbortSignal,
): Promise<{ reply: Anthropic.Message; fault?: undefined } | { fault: ModelFault }> {
  const { default: Client, APIError } = await import('@anthropic-ai/sdk');
  const stall = milliseconds(site.stall);
  // Retries are the workflow's, where they are durable and show in the status.
  const options = { maxRetries: 0, timeout: stall, streamIdleTimeout: stall, logLevel: 'off' } as const;
  const client = new Client({ ...options, apiKey, baseURL: site.base_url, openTelemetry: false });
  const limit = new AbortController();
  const abort = (): void => limit.abort();
  const timer = setTimeout(abort, LONGEST_CALL_MS);
  signal.addEventListener('abort', abort);
  try {
    const reply = await client.messages.stream(request, { signal: limit.signal }).finalMessage();
    if (reply.stop_reason === null) throw new Error('The stream ended before the reply did.');
    return { reply };
  } catch (error) {
    signal.throwIfAborted();
    const known = error instanceof APIError ? (error as InstanceType<typeof APIError>) : undefined;
    const said = clip(oneLine((known?.apiMessage ?? messageOf(error)).replaceAll(apiKey, `[secret ${API_KEY}]`)), 300);
    return { fault: faultOf(site, said.replace(/\.?$/, '.'), known) };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
  }
}

/** The API refuses half of a surrogate pair, which a guest's output can end in. */
export const textPart = (text: string): Anthropic.TextBlockParam => ({
  type: 'text',
  text: text.replace(/\p{Surrogate}/gu, '\ufffd'),
});

export function usageOf({ usage }: Anthropic.Message): Usage {
  return {
    input: usage.input_tokens,
    output: usage.output_tokens,
    cache_read: usage.cache_read_input_tokens ?? 0,
    cache_write: usage.cache_creation_input_tokens ?? 0,
  };
}

function faultOf(
  { base_url, model }: Pick<PilotSite, 'model' | 'base_url'>,
  said: string,
  { status, errorCode, headers }: { status?: number; errorCode?: string | null; headers?: Headers } = {},
): ModelFault {
  if (status === undefined)
    return { kind: 'passing', reason: `${new URL(base_url).host} gave no whole answer: ${said}` };
  const reason = `The API answered ${status}: ${said}`;
  const standing = (fix: string): ModelFault => ({ kind: 'standing', reason: `${reason} ${fix}` });
  if (status === 402 || errorCode?.includes('spend_limit'))
    return standing("Raise the account's spend limit or add credit, then resume.");
  if ([408, 409, 429].includes(status) || status >= 500) return { kind: 'passing', reason, after_ms: delayOf(headers) };
  if (status === 401 || status === 403) return standing(`Run "checkride secret set ${API_KEY}", then resume.`);
  if (status === 404) return standing(`Check "model" (${model}) and "base_url" under "pilot", and start a new job.`);
  return { kind: 'rejected', reason };
}

/** `retry-after` is a number of seconds or a date. */
function delayOf(headers: Headers | undefined): number | undefined {
  const value = headers?.get('retry-after') ?? '';
  const delay = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return delay >= 0 ? delay : undefined;
}
