import { z } from 'zod';
import { dashboardAddress } from './dashboard/projects.js';
import { defineOperation } from './operation.js';

export const engineUp = defineOperation({
  name: 'engine_up',
  effect: 'act',
  description: 'Start the engine in the background, if it is not running.',
  input: z.strictObject({}),
  handle: async (_, { session, deadline }) => {
    const { engine, home } = session;
    await engine.awaitWorker(deadline);
    const { options, namespace } = (await engine.connect(deadline)).target;
    return {
      pids: engine.pids,
      dashboard: dashboardAddress(session),
      temporal: { address: options.address, namespace },
      home: home.root,
    };
  },
  format: ({ dashboard, temporal, home }) =>
    `The engine is up.\nDashboard: ${dashboard}\nTemporal:  ${temporal.address}\nHome:      ${home}`,
});

export const engineDown = defineOperation({
  name: 'engine_down',
  effect: 'act',
  description: 'Stop the engine. VMs and their commands keep running, and jobs go on after "up".',
  input: z.strictObject({}),
  handle: async (_, { session }) => ({ was_running: await session.engine.stop() }),
  format: ({ was_running }) =>
    was_running
      ? 'The engine is down. VMs and their commands keep running; jobs go on after "checkride up".'
      : 'The engine was not running.',
});
