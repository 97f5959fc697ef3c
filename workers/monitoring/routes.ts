// They take no token, as scrapers and load balancers expect, so they hold no name, path or text of a user's.
import { Hono } from 'hono';
import { isFull } from '../../host/primitives/free-space.js';
import { createMetrics, type Sources } from './metrics.js';

export function createRoutes(sources: Sources): Hono {
  const metrics = createMetrics(sources);
  return new Hono()
    .get('/metrics', async (context) =>
      context.text(await metrics.metrics(), 200, { 'content-type': metrics.contentType }),
    )
    .get('/health', async (context) => {
      const checks = { temporal: await sources.temporalAnswers(), disk: !isFull(sources.home.root) };
      const ok = Object.values(checks).every(Boolean);
      return context.json({ ok, host: sources.home.hostId, checks }, ok ? 200 : 503);
    });
}
