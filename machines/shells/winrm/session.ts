// Carries requests over a connection that it replaces as needed, and decides what may be sent twice.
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

/** Takes one request at a time. */
export class Session {
  private connection?: Connection;

  constructor(private readonly endpoint: Endpoint) {}

  async request(request: Request, signal: AbortSignal): Promise<Element> {
    const { id, xml } = writeEnvelope(urlOf(this.endpoint), operationTimeoutOf(this.endpoint), request);
    for (let attempt = 0; ; attempt++) {
      const connection = await this.connect(signal);
      try {
        return readReply(await connection.exchange(xml, signal), id);
      } catch (error) {
        const pause = PAUSES_MS[attempt];
        if (pause === undefined || !hasReason(error, ...RESENT_AFTER[request.action])) throw error;
        await sleep(pause);
      }
    }
  }

  close(): void {
    this.connection?.close();
  }

  private async connect(signal: AbortSignal): Promise<Connection> {
    if (this.connection?.isUsable) return this.connection;
    this.close();
    return (this.connection = await Connection.open(this.endpoint, signal));
  }
}
