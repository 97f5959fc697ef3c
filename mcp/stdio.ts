import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { clip } from '../domain/text/format.js';
import type { Session } from '../operations/session.js';
import type { Offer } from './offer.js';
import { createServer } from './server.js';

/** Returns when the client has gone. It needs no token: whoever can start it can read the home anyway. */
export async function serveStdio(session: Session, offer: Offer): Promise<void> {
  if (offer.machine !== undefined) await (await import('../operations/access/pin.js')).pinTo(session, offer.machine);
  const server = createServer(session, offer);
  server.oninitialized = () => (session.actor = `mcp:${clip(server.getClientVersion()?.name ?? 'client', 60)}`);
  await server.connect(new StdioServerTransport());
  await new Promise((resolve) => process.stdin.once('close', resolve).once('end', resolve));
}
