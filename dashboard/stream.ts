// One stream of server-sent events carries all that a page watches, because a browser opens only six to one host.
import { setMaxListeners } from 'node:events';
import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import { z } from 'zod';
import { SCREEN_SIZES, type WatchScreen } from '../domain/dashboard/live-screen.js';
import type { Offsets } from '../domain/dashboard/timeline.js';
import { WATCHED, type Delivery, type Topic } from '../domain/dashboard/views.js';
import { badInput, messageOf } from '../domain/errors.js';
import { sleep } from '../host/primitives/waiting.js';
import { followRead, followScreen, followTimeline } from '../operations/dashboard/follow.js';
import { offsets } from '../operations/dashboard/job.js';
import type { Session } from '../operations/session.js';

const MOST_TOPICS = 64;
const PULSE_MS = 2000;
const RETRY_MS = 2000;

const topicsSchema: z.ZodType<Topic[]> = z
  .array(
    z.union([
      z.strictObject({ watch: z.enum(WATCHED), input: z.record(z.string(), z.unknown()) }),
      z.strictObject({ timeline: z.string() }),
      z.strictObject({ screen: z.string(), job_id: z.string().optional(), size: z.enum(SCREEN_SIZES) }),
    ]),
  )
  .max(MOST_TOPICS)
  .refine((topics) => topics.filter((topic) => 'timeline' in topic).length <= 1);

/** `sessionOf` throws once the token no longer holds, which ends the stream. */
export function streamTopics(context: Context, sessionOf: () => Session, watchScreen: WatchScreen): Response {
  const session = sessionOf();
  const topics = parse(
    topicsSchema,
    context.req.query('topics'),
    `"topics" must list at most ${MOST_TOPICS}, with one timeline`,
  );
  // A timeline's event has its place in the black box as its id, and that outlives the engine.
  const lastId = context.req.header('last-event-id');
  let cursor = lastId ? parse(offsets, lastId, 'Last-Event-ID must be the id of an earlier event') : undefined;

  return streamSSE(context, async (stream) => {
    const ended = new AbortController();
    const { signal } = ended;
    stream.onAbort(() => ended.abort());
    const deliver = (delivery: Delivery, id?: Offsets): Promise<void> =>
      stream.writeSSE({ data: JSON.stringify(delivery), id: id && JSON.stringify(id) });
    const follow = (topic: Topic, index: number, signal: AbortSignal): Promise<void> => {
      const follower = { session, signal, send: (value: object) => deliver({ topic: index, value }) };
      if ('watch' in topic) return followRead(topic.watch, topic.input, follower);
      if ('screen' in topic)
        return followScreen({ vm_name: topic.screen, job_id: topic.job_id, size: topic.size }, watchScreen, follower);
      return followTimeline(topic.timeline, cursor, {
        ...follower,
        send: (value) => deliver({ topic: index, value }, (cursor = value.cursor)),
      });
    };
    // A topic that fails says so and is tried again, and the others go on.
    const keepFollowing = async (topic: Topic, index: number): Promise<void> => {
      while (!signal.aborted) {
        const attempt = new AbortController();
        const stop = (): void => attempt.abort();
        signal.addEventListener('abort', stop);
        const error = await follow(topic, index, attempt.signal).then(() => undefined, messageOf);
        signal.removeEventListener('abort', stop);
        stop();
        await deliver({ topic: index, error });
        await sleep(RETRY_MS);
      }
    };
    setMaxListeners(0, signal);
    topics.forEach((topic, index) => void keepFollowing(topic, index));
    try {
      // A page whose project was opened afresh connects again, and gets the new session.
      while (sessionOf() === session) {
        await stream.write(': pulse\n\n');
        await sleep(PULSE_MS, signal);
      }
    } catch {
      // The page has gone, or its token was revoked and it is told so when it connects again.
    } finally {
      ended.abort();
    }
  });
}

function parse<Value>(schema: z.ZodType<Value>, json: string | undefined, rule: string): Value {
  try {
    return schema.parse(JSON.parse(json ?? ''));
  } catch {
    throw badInput(`${rule}. Reload the page.`);
  }
}
