// What people write about a pilot: its settings, its step, a budget and edits to the TODO list.
import { z } from 'zod';
import { environment, exactlyOne, identifier, integer, oneOrMany, text, timeLimit } from '../schema/fields.js';
import { TODO_LIMITS, TODO_STATES } from './todo.js';

const amount = z.preprocess(
  (value) => (typeof value === 'string' && /^\$?\d+(\.\d+)?$/.test(value) ? Number(value.replace('$', '')) : value),
  z.number().min(0).max(1_000_000),
);

const address = text.refine(
  (value) => /^https?:\/\//i.test(value) && URL.canParse(value),
  'must be an address that starts with http:// or https://.',
);

export const budgetSchema = z.strictObject({
  turns: integer(1, 1_000_000).optional(),
  tokens: integer(1, 1e12).optional(),
  time: timeLimit.optional(),
  usd: amount.optional(),
});

const server = z
  .strictObject({
    command: z.array(z.string()).min(1).optional(),
    cwd: text.optional(),
    env: environment.optional(),
    url: address.optional(),
    headers: z.record(z.string(), z.string()).optional(),
    tools: oneOrMany(text).optional(),
  })
  .superRefine(exactlyOne(['command', 'url']));

export const pilotSettings = z.strictObject({
  model: text.default('claude-opus-5-6'),
  effort: z.enum(['low', 'medium', 'high', 'xhigh', 'max']).default('medium'),
  base_url: address.optional(),
  budget: budgetSchema.optional(),
  prices: z
    .strictObject({ input: amount, output: amount, cache_read: amount.optional(), cache_write: amount.optional() })
    .optional(),
  attempts: integer(1, 20).default(3),
  stall: timeLimit.default('2m'),
  quiet: timeLimit.default('15m'),
  screenshot_width: integer(320, 2000).default(1280),
  segment_tokens: integer(2000, 900_000).default(100_000),
  segment_bytes: integer(20_000, 20_000_000).default(4_000_000),
  servers: z.record(identifier, server).default({}),
});

export type PilotSettings = z.infer<typeof pilotSettings>;
export type SideCar = z.infer<typeof server>;

export const goalText = text.max(20_000);

const item = text.max(TODO_LIMITS.length);
const itemId = integer(1, 1_000_000);

export const todoFields = {
  add: oneOrMany(item).optional(),
  update: z
    .array(z.strictObject({ id: itemId, state: z.enum(TODO_STATES).optional(), text: item.optional() }))
    .optional(),
  remove: oneOrMany(itemId).optional(),
};
