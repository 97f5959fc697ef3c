// One `sh` that stays open and runs our scripts in turn. A new session costs a guest more than most of them do.
import { randomUUID } from 'node:crypto';
import { PassThrough, Writable } from 'node:stream';
import { machineFault, noAnswer } from '../../../domain/errors.js';
import { abortable, within } from '../../../host/primitives/waiting.js';
import { STDERR_KEPT, type Exit, type Transport } from '../transport.js';

export const LONGEST_REPLY = 16 * 1024 * 1024;
const IDLE_MS = 30_000;
const TURN_MS = 250;

export type Answer = Exit & { stdout: Buffer };

export class KeptShell {
  private session?: Session;
  private turn?: Promise<unknown>;
  private idle?: NodeJS.Timeout;

  constructor(
    private readonly transport: Transport,
    private readonly machine: string,
  ) {}

  /** Runs nothing, and returns nothing, if the shell stays busy with another script. */
  async tryRun(script: string, signal: AbortSignal): Promise<Answer | undefined> {
    if (this.turn) await abortable(within(TURN_MS, this.turn), signal);
    if (this.turn) return undefined;
    const answer = this.run(script, signal).finally(() => (this.turn = undefined));
    this.turn = answer.catch(() => undefined);
    return answer;
  }

  private async run(script: string, signal: AbortSignal): Promise<Answer> {
    signal.throwIfAborted();
    clearTimeout(this.idle);
    const session = this.session?.isOpen ? this.session : new Session(this.transport, this.machine);
    this.session = session;
    try {
      const answer = await abortable(session.ask(script), signal);
      this.idle = setTimeout(() => session.close(), IDLE_MS).unref();
      return answer;
    } catch (error) {
      session.close();
      throw error;
    }
  }

  close(): void {
    this.session?.close();
  }
}

class Session {
  private readonly input = new PassThrough();
  private readonly ended = new AbortController();
  private receive?: (chunk: Buffer) => void;

  constructor(
    transport: Transport,
    private readonly machine: string,
  ) {
    const output = new Writable({ write: (chunk: Buffer, _, done) => done(void this.receive?.(chunk)) });
    transport.exec('sh -s', { input: this.input, output, signal: this.ended.signal }).then(
      () => this.close(),
      (error: unknown) => this.ended.abort(error),
    );
  }

  get isOpen(): boolean {
    return !this.ended.signal.aborted;
  }

  /** The script runs in a subshell, and only once all of it has arrived. */
  ask(script: string): Promise<Answer> {
    const [mark, end] = [randomUUID(), randomUUID()];
    const answer = new Promise<Answer>((resolve, reject) => {
      const chunks: Buffer[] = [];
      let [size, tail] = [0, ''];
      this.receive = (chunk) => {
        chunks.push(chunk);
        if ((size += chunk.length) > LONGEST_REPLY)
          return reject(machineFault(`The answer of ${this.machine} was too long.`));
        const seen = tail + chunk.toString('latin1');
        tail = seen.slice(-end.length);
        if (seen.includes(end)) resolve(parse(Buffer.concat(chunks), mark, end));
      };
    });
    this.input.write(
      `task() ${script}printf %s ${mark}; { said=$(task 2>&1 >&3 3>&-); code=$?; } 3>&1; ` +
        `printf %s ${mark} "$code $said" ${end}; unset -f task\n`,
    );
    return abortable(answer, this.ended.signal).finally(() => (this.receive = undefined));
  }

  close(): void {
    this.input.end();
    this.ended.abort(noAnswer(`The shell on ${this.machine} ended.`));
  }
}

function parse(reply: Buffer, mark: string, end: string): Answer {
  const [first, second] = [reply.indexOf(mark), reply.lastIndexOf(mark)];
  const [code, ...words] = reply.toString('utf8', second + mark.length, reply.lastIndexOf(end)).split(' ');
  const stdout = reply.subarray(first + mark.length, second);
  return { code: Number(code), stdout, stderr: words.join(' ').slice(-STDERR_KEPT) };
}
