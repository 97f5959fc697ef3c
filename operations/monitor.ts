import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { hostFault } from '../domain/errors.js';
import { flag, text } from '../domain/schema/fields.js';
import { freePort, parseAddress } from '../host/primitives/ports.js';
import { pollUntil } from '../host/primitives/waiting.js';
import { MonitorSettings, type MonitorSetting } from '../host/stores/monitor-settings.js';
import type { Call } from './call.js';
import { defineOperation } from './operation.js';

const TAKE_UP_MS = 30_000;

export const monitor = defineOperation({
  name: 'monitor',
  effect: 'act',
  description: 'Show or set the address at which the worker serves Prometheus metrics and its health.',
  input: z
    .strictObject({ listen: text.optional(), off: flag.optional() })
    .refine(({ listen, off }) => !(listen && off), {
      path: ['off'],
      message: 'cannot go with an address.',
    }),
  handle: async ({ listen, off }, call): Promise<{ url: string | null; error?: string }> => {
    const settings = new MonitorSettings(call.session.home);
    if (off) settings.wanted = undefined;
    if (listen !== undefined) {
      const { host, port } = parseAddress(listen);
      await change(call, settings, { id: randomUUID(), host, port: port || (await freePort()) });
    }
    const { wanted, state } = settings;
    return wanted ? { url: urlOf(wanted), error: state?.id === wanted.id ? state.error : undefined } : { url: null };
  },
  format: ({ url, error }) => {
    if (url === null) return 'No metrics are served. To serve them: checkride monitor 9464';
    return error ? `The worker cannot listen on ${url}: ${error}` : `Metrics: ${url}/metrics\nHealth:  ${url}/health`;
  },
  standing: ({ error }) => (error ? 'blocked' : 'ok'),
});

/** An address that the worker cannot take leaves the earlier one in force. */
async function change({ session, deadline }: Call, settings: MonitorSettings, wanted: MonitorSetting): Promise<void> {
  await session.engine.awaitWorker(deadline);
  const earlier = settings.wanted;
  settings.wanted = wanted;
  const state = await pollUntil(() => settings.state?.id === wanted.id && settings.state, { forMs: TAKE_UP_MS });
  if (state && !state.error) return;
  settings.wanted = earlier;
  const cause = state ? `${state.error}. Choose another address.` : 'it did not answer. Run: checkride doctor';
  throw hostFault(`The worker cannot listen on ${urlOf(wanted)}: ${cause}`);
}

const urlOf = ({ host, port }: MonitorSetting): string => `http://${host}:${port}`;
