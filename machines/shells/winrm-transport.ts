// The WinRM client as a transport, with its failures in Checkride's words.
import type { Readable } from 'node:stream';
import { CheckrideError, type ErrorKind } from '../../domain/errors.js';
import { STDERR_KEPT, type Exchange, type Exit, type Transport } from './transport.js';
import { FAULTS, isFault, RemoteProcess, urlOf, WinRmError, type Endpoint, type Reason } from './winrm/index.js';

export interface WinRmTarget extends Omit<Endpoint, 'port'> {
  machine: string;
  /** Asked at each connection, because a driver may pick another port at each start. */
  port(): Promise<number>;
}

const ADVICE: Record<Reason, [ErrorKind, string]> = {
  'no-answer': ['unreachable', 'Check "host" and "port", and run "winrm quickconfig" in the guest.'],
  lost: ['unreachable', ''],
  credentials: [
    'machine',
    'Check "user" and "password". A local administrator also needs LocalAccountTokenFilterPolicy set to 1.',
  ],
  method: ['machine', 'Set "auth" to a method that it offers: ntlm for Negotiate, or basic.'],
  certificate: [
    'machine',
    'If that is the right certificate, set "fingerprint" to it, or name its authority under "ca".',
  ],
  protocol: ['machine', 'Check "port" and "https": WinRM serves HTTP on 5985 and HTTPS on 5986.'],
  fault: ['machine', ''],
};

const PASSING_FAULTS = Object.values(FAULTS);

export class WinRmTransport implements Transport {
  constructor(private readonly target: WinRmTarget) {}

  async exec(commandLine: string, { input, output, signal: outer }: Exchange): Promise<Exit> {
    const endpoint = { ...this.target, port: await this.target.port() };
    const done = new AbortController();
    const abort = (): void => done.abort(outer.reason);
    outer.throwIfAborted();
    outer.addEventListener('abort', abort);
    let process: RemoteProcess | undefined;
    try {
      process = await RemoteProcess.start(endpoint, commandLine, done.signal);
      feed(process, input, done.signal).catch((error: unknown) => {
        // A program that has ended refuses input. Its output says why.
        if (!(error instanceof WinRmError && error.reason === 'fault')) done.abort(error);
        else setTimeout(() => done.abort(new WinRmError('lost', error.message)), 5000).unref();
      });
      for (let stderr = ''; ;) {
        const received = await process.receive(done.signal);
        stderr = (stderr + received.stderr.toString()).slice(-STDERR_KEPT);
        await new Promise((resolve) => output.write(received.stdout, resolve));
        if (received.exitCode !== undefined) return { code: received.exitCode, stderr };
      }
    } catch (error) {
      throw error instanceof WinRmError ? this.explain(error, endpoint, process !== undefined) : error;
    } finally {
      outer.removeEventListener('abort', abort);
      done.abort();
      void process?.close();
    }
  }

  /** Each program has its own connections, which end with it. */
  disconnect(): void {}

  private explain(error: WinRmError, endpoint: Endpoint, hadStarted: boolean): CheckrideError {
    const headline = `WinRM to ${this.target.machine} (${urlOf(endpoint)}) failed. ${error.message}`;
    // A service that is going down fails in many ways. What lasts will show again at the next start.
    if (hadStarted || isFault(error, ...PASSING_FAULTS)) return new CheckrideError('unreachable', headline);
    const [kind, advice] = ADVICE[error.reason];
    return new CheckrideError(kind, `${headline} ${advice}`.trim());
  }
}

async function feed(process: RemoteProcess, input: Readable, signal: AbortSignal): Promise<void> {
  for await (const chunk of input as AsyncIterable<Buffer | string>) {
    await process.send(Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk), { end: false }, signal);
  }
  await process.send(Buffer.alloc(0), { end: true }, signal);
}
