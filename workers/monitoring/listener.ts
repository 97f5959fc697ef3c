// Opens, moves and closes the listener for metrics and health, as the home's setting changes.
import { once } from 'node:events';
import type { Server } from 'node:http';
import { createAdaptorServer } from '@hono/node-server';
import type { Hono } from 'hono';
import { messageOf } from '../../domain/errors.js';
import { log } from '../../host/primitives/log.js';
import { MonitorSettings, type MonitorSetting } from '../../host/stores/monitor-settings.js';
import { withoutBrackets } from '../../host/primitives/ports.js';
import { sleep } from '../../host/primitives/waiting.js';
import type { Sources } from './metrics.js';

const LOOK_MS = 1000;

export async function keepListening(sources: Sources): Promise<never> {
  const settings = new MonitorSettings(sources.home);
  let routes: Hono | undefined;
  let open: { id: string; server: Server } | undefined;
  let complaint: string | undefined;
  for (; ; await sleep(LOOK_MS)) {
    try {
      const { wanted } = settings;
      if (wanted?.id === open?.id) continue;
      open?.server.close().closeAllConnections();
      open = undefined;
      if (!wanted) continue;
      // Loaded late, so that a worker which nobody scrapes measures nothing.
      routes ??= (await import('./routes.js')).createRoutes(sources);
      const server = await listen(routes, wanted).catch((error: unknown) => {
        settings.report({ id: wanted.id, error: messageOf(error) });
        throw error;
      });
      [open, complaint] = [{ id: wanted.id, server }, undefined];
      settings.report({ id: wanted.id });
    } catch (error) {
      if (complaint !== messageOf(error)) log('error', 'Metrics are not served.', { error: messageOf(error) });
      complaint = messageOf(error);
    }
  }
}

async function listen({ fetch }: Hono, { host, port }: MonitorSetting): Promise<Server> {
  const server = createAdaptorServer({ fetch, overrideGlobalObjects: false }) as Server;
  await once(server.listen(port, withoutBrackets(host)), 'listening');
  return server;
}
