// HTTP on one socket and no other, because NTLM signs in a connection rather than a request.
import { Agent, request, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import { readUpTo } from '../../../host/primitives/streams.js';
import { operationTimeoutOf, urlOf, type Endpoint } from './endpoint.js';
import { malformed, WinRmError } from './errors.js';

export interface Reply {
  status: number;
  type: string;
  /** The WWW-Authenticate headers. */
  offers: string[];
  body: Buffer;
}

// Replies are asked to stay under 150 KiB.
const LONGEST_REPLY = 2 * 1024 * 1024;

export class HttpConnection {
  private readonly agent = new Agent({ keepAlive: true, maxSockets: 1 });

  constructor(
    private readonly endpoint: Endpoint,
    private readonly socket: Socket,
  ) {
    this.agent.createConnection = () => socket;
  }

  get isOpen(): boolean {
    return this.socket.writable && this.socket.readable;
  }

  async post(headers: OutgoingHttpHeaders, body: Buffer, signal: AbortSignal): Promise<Reply> {
    if (!this.isOpen) throw new WinRmError('no-answer', 'It closed the connection.');
    const timer = setTimeout(
      () => this.socket.destroy(new Error('timed out')),
      operationTimeoutOf(this.endpoint) * 1.5,
    );
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const all = { ...headers, host: new URL(urlOf(this.endpoint)).host, 'content-length': body.length };
        request({ agent: this.agent, method: 'POST', path: '/wsman', headers: all, signal }, resolve)
          .on('error', reject)
          .end(body);
      });
      return {
        status: response.statusCode ?? 0,
        type: response.headers['content-type'] ?? '',
        offers: response.headersDistinct['www-authenticate'] ?? [],
        body: await readBody(response),
      };
    } catch (error) {
      this.close();
      signal.throwIfAborted();
      if (error instanceof WinRmError) throw error;
      const { code, message } = error as NodeJS.ErrnoException;
      throw code?.startsWith('HPE_')
        ? malformed('it is not HTTP')
        : new WinRmError('lost', `No reply came (${code ?? message}).`);
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    this.socket.destroy();
  }
}

async function readBody(response: AsyncIterable<Buffer>): Promise<Buffer> {
  const body = await readUpTo(LONGEST_REPLY, response);
  if (body.length > LONGEST_REPLY) throw malformed('it is larger than 2 MiB');
  return body;
}
