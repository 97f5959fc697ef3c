import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { badInput, codeOf, messageOf, unknownEffect } from '../../../domain/errors.js';
import { LONGEST_DURATION_MS } from '../../../domain/text/duration.js';
import { clip, oneLine } from '../../../domain/text/format.js';
import { suggestion } from '../../../domain/text/spelling.js';
import { sideCarOf, toolsOf } from '../../pilot/side-cars.js';
import { ok, type Performer } from '../../step-context.js';

const REPLY_LENGTH = 16_000;
// JSON-RPC's codes for a request that the server turned down before it did anything.
const REFUSALS = ['-32600', '-32601', '-32602'];

/** Calls a side-car's tool at most once, unless its server says that it only reads. */
export const tool: Performer<'tool'> = async ({ server, call, input = '{}' }, context) => {
  const { job, signal } = context;
  const offered = await toolsOf(job, server);
  const known = offered.find(({ name }) => name === call);
  if (!known) {
    const names = offered.map(({ name }) => name);
    throw badInput(`The server "${server}" has no tool "${call}". ${suggestion(call, names)}`);
  }
  const unknown = (why: string): Error => unknownEffect(`Whether ${call} took effect is unknown: ${why}.`);
  if (context.intended('call') && !known.annotations?.readOnlyHint) throw unknown('the worker stopped during the call');
  const render = (_: string, value: unknown): unknown => (typeof value === 'string' ? context.render(value) : value);
  const request = { name: call, arguments: JSON.parse(input, render) as Record<string, unknown> };
  const client = await sideCarOf(job, server);
  await context.intend('call', {});
  context.waitingFor = `the server "${server}" to answer`;
  const reply = (await client
    .callTool(request, undefined, { signal, timeout: LONGEST_DURATION_MS })
    .catch((error: unknown) => {
      throw REFUSALS.includes(codeOf(error) ?? '') ? error : unknown(messageOf(error));
    })) as CallToolResult;
  const parts = reply.content.map((part) => (part.type === 'text' ? part.text : `[${part.type} left out]`));
  const whole = parts.join('\n') || JSON.stringify(reply.structuredContent ?? '');
  const result = clip(job.secrets.masker.text(whole), REPLY_LENGTH);
  return reply.isError ? { status: 'failed', summary: clip(oneLine(result), 1000) } : ok('Answered.', { result });
};
