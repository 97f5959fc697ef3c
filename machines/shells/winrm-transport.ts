// The WinRM client as a transport, with its failures in Checkride's words.
import type { Readable } from 'node:stream';
import { CheckrideError, type ErrorKind } from '../../domain/errors.js';
import { STDERR_KEPT, type Exchange, type Exit, type Transport } from './transport.js';
import { FAULTS, isFault, RemoteProcess, urlOf, WinRmError, type Endpoint, type Reason } from './winrm/index.js';

/** A failure to connect, with its remedy apart so that `doctor` can show it. */
export class WinRmFailure extends CheckrideError {
  constructor(
    kind: ErrorKind,
    readonly detail: string,
    readonly fix: string,
  ) {
    super(kind, kind === 'unreachable' ? detail : `${detail} ${fix}`);
  }
}

const ADVICE: Record<Reason, [ErrorKind, string]> = {
  'no-answer': ['unreachable', 'Start the machine, check "host" and "port", and run "winrm quickconfig" in the guest.'],
  lost: ['unreachable', 'Check the network between here and the machine.'],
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
  fault: ['machine', 'Check that the user may open a remote shell, as an administrator may.'],
};

const PASSING_FAULTS = Object.values(FAULTS);
// Windows locks an account after ten wrong passwords, and a step that waits for its machine would get there in seconds.
const REFUSAL_KEPT_MS = 15_000;

export class WinRmTransport implements Transport {
  private refusal?: { error: CheckrideError; until: number };

  constructor(
    private readonly endpoint: Endpoint,
    private readonly machine: string,
  ) {}

  async exec(commandLine: string, { input, output, signal: outer }: Exchange): Promise<Exit> {
    if (this.refusal && Date.now() < this.refusal.until) throw this.refusal.error;
    const done = new AbortController();
    const abort = (): void => done.abort(outer.reason);
    outer.throwIfAborted();
    outer.addEventListener('abort', abort);
    let process: RemoteProcess | undefined;
    try {
      process = await RemoteProcess.start(this.endpoint, commandLine, done.signal);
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
      throw error instanceof WinRmError ? this.explain(error, process !== undefined) : error;
    } finally {
      outer.removeEventListener('abort', abort);
      done.abort();
      void process?.close();
    }
  }

  /** Each program has its own connections, which end with it. */
  disconnect(): void {}

  private explain(error: WinRmError, hadStarted: boolean): CheckrideError {
    const headline = `WinRM to ${this.machine} (${urlOf(this.endpoint)}) failed. ${error.message}`;
    // A service that is going down fails in many ways. What lasts will show again at the next start.
    if (hadStarted || isFault(error, ...PASSING_FAULTS)) return new CheckrideError('unreachable', headline);
    const [kind, advice] = ADVICE[error.reason];
    const failure = new WinRmFailure(kind, headline, advice);
    if (error.reason === 'credentials') this.refusal = { error: failure, until: Date.now() + REFUSAL_KEPT_MS };
    return failure;
  }
}

async function feed(process: RemoteProcess, input: Readable, signal: AbortSignal): Promise<void> {
  for await (const chunk of input as AsyncIterable<Buffer | string>) {
    await process.send(Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk), { end: false }, signal);
  }
  await process.send(Buffer.alloc(0), { end: true }, signal);
}
