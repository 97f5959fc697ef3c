import { z } from 'zod';
import { flag } from '../../domain/schema/fields.js';
import { openInBrowser } from '../../host/primitives/browser.js';
import { Tickets } from '../../host/stores/tickets.js';
import { defineOperation } from '../operation.js';
import { loadWorkspace } from '../workspace.js';
import { dashboardAddress } from './projects.js';

export const dashboardOpen = defineOperation({
  name: 'dashboard_open',
  effect: 'act',
  description: 'Open the dashboard in a browser, and print its address.',
  input: z.strictObject({ open: flag.default(true) }),
  handle: async ({ open }, { session, deadline }) => {
    const { engine, home, variables } = session;
    loadWorkspace(session);
    await engine.awaitWorker(deadline);
    const url = dashboardAddress(session);
    // Other users can read a program's arguments, so the browser is given a ticket that works once.
    const opened =
      open && (await openInBrowser(() => `${engine.address}/?ticket=${new Tickets(home).issue()}`, variables));
    return { url, opened };
  },
  format: ({ url, opened }) =>
    `${opened ? 'The dashboard is opening in your browser. Its address:' : 'Open this address in a browser:'}\n${url}`,
});
