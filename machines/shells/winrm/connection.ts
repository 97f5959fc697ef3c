// A signed-in connection: SOAP text in, SOAP text out.
import { TLSSocket } from 'node:tls';
import { channelBinding } from './channel-binding.js';
import type { Endpoint } from './endpoint.js';
import { hasReason, malformed, WinRmError } from './errors.js';
import { frame, SEALED_TYPE, SOAP_TYPE, unframe } from './framing.js';
import { HttpConnection, type Reply } from './http.js';
import { answerChallenge, type Sealing } from './ntlm.js';
import { writeNegotiate } from './ntlm-messages.js';
import { openSocket } from './socket.js';

// Windows drops a connection after two idle minutes, and a request that meets the drop is in doubt.
const LONGEST_IDLE_MS = 60_000;

export class Connection {
  private lastUsed = Date.now();
  private hasServed = false;

  private constructor(
    private readonly endpoint: Endpoint,
    private readonly http: HttpConnection,
    private readonly sealing?: Sealing,
  ) {}

  static async open(endpoint: Endpoint, signal: AbortSignal): Promise<Connection> {
    if (endpoint.auth === 'basic' && !endpoint.tls && !endpoint.allowUnencrypted) {
      throw new WinRmError('method', 'Basic over HTTP would send the password in clear, which is not allowed.');
    }
    const socket = await openSocket(endpoint, signal);
    const http = new HttpConnection(endpoint, socket);
    if (endpoint.auth === 'basic') return new Connection(endpoint, http);
    try {
      const binding = socket instanceof TLSSocket ? channelBinding(socket.getPeerCertificate().raw) : undefined;
      const sealing = await signIn(endpoint, http, binding, signal);
      return new Connection(endpoint, http, endpoint.tls ? undefined : sealing);
    } catch (error) {
      http.close();
      // A forwarded port accepts connections whether or not the guest behind it does.
      throw hasReason(error, 'lost')
        ? new WinRmError('no-answer', `Nothing answers behind the port. ${error.message}`)
        : error;
    }
  }

  get isUsable(): boolean {
    return this.http.isOpen && Date.now() - this.lastUsed < LONGEST_IDLE_MS;
  }

  /** One at a time. After any error the connection is closed, since its streams may be out of step. */
  async exchange(xml: string, signal: AbortSignal): Promise<string> {
    const { sealing, endpoint } = this;
    const basic = `Basic ${Buffer.from(`${endpoint.user}:${endpoint.password}`).toString('base64')}`;
    const headers = {
      'content-type': sealing ? SEALED_TYPE : SOAP_TYPE,
      ...(endpoint.auth === 'basic' && { authorization: basic }),
    };
    const plaintext = Buffer.from(xml);
    try {
      const text = this.read(
        await this.http.post(headers, sealing ? frame(sealing.seal(plaintext)) : plaintext, signal),
      );
      this.hasServed = true;
      this.lastUsed = Date.now();
      return text;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    this.http.close();
  }

  private read(reply: Reply): string {
    const { status, type, body } = reply;
    if (this.sealing && /^multipart\/encrypted/i.test(type)) return this.sealing.unseal(unframe(body)).toString();
    if (this.hasServed && (status === 400 || status === 401)) {
      throw new WinRmError('no-answer', 'It no longer knows this connection.');
    }
    if (status === 401) throw refusal(reply, this.endpoint.auth === 'basic' ? 'Basic' : 'Negotiate');
    if (!/^application\/soap\+xml/i.test(type) || body.length === 0) throw unexpected(status);
    if (this.sealing) throw malformed('it is not sealed');
    return body.toString();
  }
}

async function signIn(
  endpoint: Endpoint,
  http: HttpConnection,
  binding: Buffer | undefined,
  signal: AbortSignal,
): Promise<Sealing> {
  const present = (token: Buffer): Promise<Reply> =>
    http.post(
      { authorization: `Negotiate ${token.toString('base64')}`, 'content-type': SOAP_TYPE },
      Buffer.alloc(0),
      signal,
    );
  const negotiate = writeNegotiate();
  const first = await present(negotiate);
  if (first.status !== 401) throw unexpected(first.status);
  const token = first.offers.map((offer) => /\bNegotiate ([\w+/=]+)/i.exec(offer)?.[1]).find(Boolean);
  if (!token)
    throw new WinRmError('method', `It does not accept NTLM. It offers: ${schemesOf(first).join(', ') || 'nothing'}.`);
  const { message, sealing } = await answerChallenge(endpoint, {
    negotiate,
    challenge: Buffer.from(token, 'base64'),
    binding,
  });
  const second = await present(message);
  if (second.status === 401) throw new WinRmError('credentials', 'It refused the user name or the password.');
  if (second.status !== 200) throw unexpected(second.status);
  return sealing;
}

function refusal(reply: Reply, scheme: string): WinRmError {
  const offered = schemesOf(reply);
  return offered.some((name) => name.toLowerCase() === scheme.toLowerCase())
    ? new WinRmError('credentials', 'It refused the user name or the password.')
    : new WinRmError('method', `It does not accept ${scheme}. It offers: ${offered.join(', ') || 'nothing'}.`);
}

function schemesOf({ offers }: Reply): string[] {
  return offers.flatMap((offer) => offer.split(',')).flatMap((offer) => /^\s*(\w{1,30})(?: |$)/.exec(offer)?.[1] ?? []);
}

// HTTP.sys holds the port while the service behind it starts or stops.
function unexpected(status: number): WinRmError {
  if (status === 500) return new WinRmError('lost', 'It answered with HTTP status 500 and no reason.');
  return status === 503 || status === 404
    ? new WinRmError('no-answer', `No WinRM service runs behind the port (HTTP status ${status}).`)
    : malformed(`its HTTP status is ${status}`);
}
