// Carries requests over connections that it keeps and replaces as needed, and decides what may be sent twice.
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from './connection.js';
import { operationTimeoutOf, urlOf, type Endpoint } from './endpoint.js';
import { hasReason, type Reason } from './errors.js';
import { readReply, writeEnvelope, type Request } from './soap.js';
import type { Element } from './xml.js';

const RESENT_AFTER: Record<Request['action'], Reason[]> = {
  // At worst an empty shell is left to time out.
  Create: ['no-answer', 'lost'],
  Command: [],
  // Input that may have arrived would arrive twice.
  Send: ['no-answer'],
  // The service keeps its last reply under the message id, so the same envelope loses no output.
  Receive: ['no-answer', 'lost'],
  Signal: ['no-answer', 'lost'],
  Delete: ['no-answer', 'lost'],
};
const PAUSES_MS = [0, 250];

/** A pending Receive occupies its connection, so each request has one to itself. An idle one keeps no process alive. */
export class Session {
  private readonly idle: Connection[] = [];

  constructor(private readonly endpoint: Endpoint) {}

  async request(request: Request, signal: AbortSignal): Promise<Element> {
    const { id, xml } = writeEnvelope(urlOf(this.endpoint), operationTimeoutOf(this.endpoint), request);
    for (let attempt = 0; ; attempt++) {
      const connection = this.takeIdle() ?? (await Connection.open(this.endpoint, signal));
      try {
        const reply = await connection.exchange(xml, signal);
        this.idle.push(connection);
        return readReply(reply, id);
      } catch (error) {
        // What broke one connection has probably broken the others too.
        if (hasReason(error, 'no-answer', 'lost')) this.close();
        const pause = PAUSES_MS[attempt];
        if (pause === undefined || !hasReason(error, ...RESENT_AFTER[request.action])) throw error;
        await sleep(pause);
      }
    }
  }

  /** Closes the idle connections. A later request opens another. */
  close(): void {
    for (const connection of this.idle.splice(0)) connection.close();
  }

  private takeIdle(): Connection | undefined {
    for (let connection = this.idle.pop(); connection; connection = this.idle.pop()) {
      if (connection.isUsable) return connection;
      connection.close();
    }
    return undefined;
  }
}
