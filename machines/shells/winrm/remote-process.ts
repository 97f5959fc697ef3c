// One command in a shell of its own. Windows ends the command, and all that it started, with the shell.
import { abortAfter, sleep } from '../../../host/primitives/waiting.js';
import { FAULTS, isFault, WinRmError } from './errors.js';
import type { Session } from './session.js';
import { readCommandId, readReceived, readShellId, SHELL, type Received, type Request } from './soap.js';
import { escapeXml, type Element } from './xml.js';

/** The command line passes through cmd.exe. */
const LONGEST_COMMAND_LINE = 8191;
/** Fits an envelope once base64 has added a third. */
const INPUT_CHUNK_BYTES = 96 * 1024;
const BUSY_PAUSE_MS = 5000;
const TRIES = 3;
const CLEAN_UP_MS = 5000;

const CREATE: Request = {
  action: 'Create',
  options: { WINRS_NOPROFILE: 'FALSE', WINRS_CODEPAGE: '65001' },
  // The idle timeout is what frees the shell of a client that was killed.
  body: '<rsp:Shell><rsp:InputStreams>stdin</rsp:InputStreams><rsp:OutputStreams>stdout stderr</rsp:OutputStreams><rsp:IdleTimeOut>PT180S</rsp:IdleTimeOut></rsp:Shell>',
};

/** One `send` and one `receive` may be under way together. Abort them before closing. */
export class RemoteProcess {
  private commandId?: string;

  private constructor(
    private readonly session: Session,
    private readonly shellId: string,
  ) {}

  /** An error whose reason is `lost` means that the command may have started. */
  static async start(session: Session, commandLine: string, signal: AbortSignal): Promise<RemoteProcess> {
    if (commandLine.length > LONGEST_COMMAND_LINE) {
      throw new RangeError(`A command line is limited to ${LONGEST_COMMAND_LINE} characters. Send the rest as input.`);
    }
    for (let attempt = 1; ; attempt++) {
      let process: RemoteProcess | undefined;
      try {
        process = new RemoteProcess(session, readShellId(await session.request(CREATE, signal)));
        // Console mode would alter the bytes of the input.
        const options = { WINRS_CONSOLEMODE_STDIN: 'FALSE', WINRS_SKIP_CMD_SHELL: 'FALSE' };
        const body = `<rsp:CommandLine><rsp:Command>${escapeXml(commandLine)}</rsp:Command></rsp:CommandLine>`;
        process.commandId = readCommandId(await process.request({ action: 'Command', options, body }, signal));
        return process;
      } catch (error) {
        await process?.close();
        // These two refuse the shell before anything runs in it, and a new shell cures them.
        if (attempt === TRIES || !isFault(error, FAULTS.operationQuota, FAULTS.registry)) throw error;
      }
    }
  }

  async send(input: Buffer, { end }: { end: boolean }, signal: AbortSignal): Promise<void> {
    let at = 0;
    do {
      const chunk = input.subarray(at, (at += INPUT_CHUNK_BYTES));
      await this.sendChunk(chunk, end && at >= input.length, signal);
    } while (at < input.length);
  }

  /** Waits for output or the end, however long that takes. */
  async receive(signal: AbortSignal): Promise<Received> {
    const options = { WSMAN_CMDSHELL_OPTION_KEEPALIVE: 'TRUE' };
    const body = `<rsp:Receive><rsp:DesiredStream ${this.selector}>stdout stderr</rsp:DesiredStream></rsp:Receive>`;
    for (;;) {
      try {
        return readReceived(await this.request({ action: 'Receive', options, body }, signal));
      } catch (error) {
        if (isFault(error, FAULTS.noSuchShell, FAULTS.aborted)) {
          throw new WinRmError('lost', `The command's outcome is unknown. ${error.message}`, error.code);
        }
        if (!isFault(error, FAULTS.timedOut)) throw error;
      }
    }
  }

  /** Never fails: a shell that cannot be deleted is gone already, or will time out. */
  async close(): Promise<void> {
    const signal = abortAfter(CLEAN_UP_MS);
    const body = `<rsp:Signal ${this.selector}><rsp:Code>${SHELL}/signal/terminate</rsp:Code></rsp:Signal>`;
    if (this.commandId) await this.request({ action: 'Signal', body }, signal).catch(() => undefined);
    await this.request({ action: 'Delete' }, signal).catch(() => undefined);
  }

  private async sendChunk(chunk: Buffer, isLast: boolean, signal: AbortSignal): Promise<void> {
    const attributes = `Name="stdin" ${this.selector}${isLast ? ' End="true"' : ''}`;
    const body = `<rsp:Send><rsp:Stream ${attributes}>${chunk.toString('base64')}</rsp:Stream></rsp:Send>`;
    for (let attempt = 1; ; attempt++) {
      try {
        await this.request({ action: 'Send', body }, signal);
        return;
      } catch (error) {
        // The input is queued although the command was slow to read it.
        if (isFault(error, FAULTS.timedOut)) return;
        if (attempt === TRIES || !isFault(error, FAULTS.busy)) throw error;
        await sleep(BUSY_PAUSE_MS, signal);
      }
    }
  }

  private get selector(): string {
    return `CommandId="${escapeXml(this.commandId ?? '')}"`;
  }

  private request(request: Request, signal: AbortSignal): Promise<Element> {
    return this.session.request({ ...request, shellId: this.shellId }, signal);
  }
}
