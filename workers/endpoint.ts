// The worker's endpoint on loopback: reads of machines, and the page of jobs. Every request needs the home's token.
import { timingSafeEqual } from 'node:crypto';
import { serve } from '@hono/node-server';
import { Hono } from 'hono';
import { serveRecordings } from '../activities/screen/recordings.js';
import { jobsPage } from '../dashboard/jobs-page.js';
import { CheckrideError, messageOf } from '../domain/errors.js';
import type { ReadName } from '../domain/reads.js';
import { EngineRecords } from '../host/engine-records.js';
import { sha256 } from '../host/files.js';
import type { Home } from '../host/home.js';
import { freePort, LOOPBACK } from '../host/ports.js';
import type { MachinePool } from '../machines/pool.js';
import { createReads } from '../machines/reads.js';
import { Session } from '../operations/session.js';

/** Returns the port, which stays the same from one worker to the next where it can. */
export async function serveEndpoint(home: Home, pool: MachinePool): Promise<number> {
  const records = new EngineRecords(home);
  const port = await freePort(records.endpoint()?.port);
  const expected = Buffer.from(sha256(records.token));
  const reads = { ...createReads(pool), ...serveRecordings(home, pool) };
  const session = new Session({ audience: 'person', actor: 'dashboard' });
  const app = new Hono();

  app.use(async (context, next) => {
    // A browser's address bar can only put the token in the query, and that is enough only to look.
    const offered =
      context.req.header('authorization')?.replace(/^Bearer /, '') ??
      (context.req.method === 'GET' ? context.req.query('token') : '');
    if (![`${LOOPBACK}:${port}`, `localhost:${port}`].includes(context.req.header('host') ?? ''))
      return context.text('Wrong host.', 403);
    if (!timingSafeEqual(Buffer.from(sha256(offered ?? '')), expected))
      return context.text('Open the address that "checkride up" prints.', 401);
    return next();
  });
  app.get('/', (context) => jobsPage(context, session));
  app.post('/reads/:name', async (context) => {
    const name = context.req.param('name');
    if (!Object.hasOwn(reads, name))
      throw new CheckrideError(
        'host',
        `This worker has no read "${name}". Restart it: checkride down, then checkride up`,
      );
    return context.json({ value: await reads[name as ReadName](await context.req.json<never>()) });
  });
  app.onError((error, context) =>
    context.json(
      { error: { kind: error instanceof CheckrideError ? error.kind : 'host', message: messageOf(error) } },
      500,
    ),
  );

  return new Promise((resolve, reject) => {
    serve({ fetch: app.fetch, hostname: LOOPBACK, port, overrideGlobalObjects: false }, () => resolve(port)).on(
      'error',
      reject,
    );
  });
}
