// The helper that holds an API session: VirtualBox's only way to the mouse, and its fast way to keys and frames.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { hostFault, noAnswer, type CheckrideError } from '../../../domain/errors.js';
import type { HostEnvironment } from '../../../domain/machine/machine.js';
import { clipStart } from '../../../domain/text/format.js';
import { findProgram } from '../../../host/primitives/programs.js';
import { Serial, within } from '../../../host/primitives/waiting.js';
import { environmentForVirtualBox } from './vboxmanage.js';

export const HELPER_FIX =
  "Set CHECKRIDE_VBOX_PYTHON to a Python that can import VirtualBox's vboxapi (on Debian and Ubuntu: /usr/bin/python3).";

export interface Reply {
  ready?: string;
  value?: unknown;
  error?: string;
}

const CALL_MS = 30_000;
const IDLE_MS = 60_000;
const RETRY_MS = 60_000;
// VirtualBox leaks memory in a client that takes many screenshots.
const CALLS_IN_A_LIFE = 20_000;

function helperFile(name: string): string {
  return join(import.meta.dirname, 'helpers', name);
}

/** The Pythons that may have vboxapi. It is built for the system's own, which is often not the first on PATH. */
function pythonsOf(environment: HostEnvironment): string[] {
  if (environment.CHECKRIDE_VBOX_PYTHON) return [environment.CHECKRIDE_VBOX_PYTHON];
  const found = [findProgram('python3', {}, ['/usr/bin']), findProgram('python3', environment)];
  return [...new Set(found.filter((path) => path !== undefined))];
}

/** A helper that has said that it is ready. Throws a `host` error that says why there is none. */
export async function startHelper(environment: HostEnvironment, uuid = ''): Promise<Helper> {
  const commands = pythonsOf(environment).map((python) => [python, helperFile('session.py'), uuid]);
  if (process.platform === 'win32' && !environment.CHECKRIDE_VBOX_PYTHON)
    commands.unshift([
      ...'powershell.exe -NoProfile -NonInteractive -Mta -ExecutionPolicy Bypass -File'.split(' '),
      helperFile('session.ps1'),
      uuid,
    ]);
  let reason = 'no Python was found';
  for (const command of commands) {
    const helper = new Helper(command, environment);
    if ((await helper.next())?.ready) return helper;
    reason = `${command[0]}: ${helper.complaint}`;
    helper.end();
  }
  throw hostFault(`The helper for VirtualBox's API did not start (${reason}).`);
}

export class Helper {
  calls = 0;
  isAlive = true;
  private complaints = '';
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly lines: AsyncIterator<string, undefined>;
  private readonly closed: Promise<unknown>;

  constructor([program = '', ...args]: string[], environment: HostEnvironment) {
    this.child = spawn(program, args, { env: environmentForVirtualBox(environment), windowsHide: true });
    this.child.on('error', (error) => (this.complaints += error.message)).stdin.on('error', () => undefined);
    this.child.stderr.on('data', (data) => (this.complaints = clipStart(`${this.complaints}${data}`, 2000)));
    this.closed = new Promise((resolve) => this.child.on('close', resolve)).then(() => (this.isAlive = false));
    this.lines = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]() as typeof this.lines;
  }

  get complaint(): string {
    return this.complaints.trim().split('\n').at(-1) || 'it gave no answer';
  }

  /** `undefined` if it has ended or does not answer. */
  async next(request?: object): Promise<Reply | undefined> {
    if (request) this.child.stdin.write(`${JSON.stringify(request)}\n`);
    for (this.calls++; ;) {
      const line = await within(CALL_MS, Promise.race([this.lines.next(), this.closed.then(() => undefined)]));
      if (line?.done) await within(1000, this.closed);
      if (line?.value === undefined) return undefined;
      // The API's library prints warnings of its own.
      if (line.value.startsWith('{')) return JSON.parse(line.value) as Reply;
    }
  }

  /** It unlocks its session when its input ends. */
  end(): void {
    this.isAlive = false;
    this.child.stdin.end();
    setTimeout(() => this.child.kill('SIGKILL'), 2000).unref();
  }
}

export class ApiSession {
  private helper?: Helper;
  private failed?: { at: number; error: CheckrideError };
  private idleTimer?: NodeJS.Timeout;
  private readonly turns = new Serial();

  constructor(
    private readonly uuid: string,
    private readonly environment: HostEnvironment,
  ) {}

  /** Throws a `host` error if there is no helper, and then nothing was done. */
  call(call: string, ...args: unknown[]): Promise<Reply> {
    return this.turns.run(async () => {
      const helper = await this.open();
      clearTimeout(this.idleTimer);
      const reply = await helper.next({ call, args });
      this.idleTimer = setTimeout(() => this.close(), IDLE_MS).unref();
      if (reply) return reply;
      this.close();
      throw noAnswer(`VirtualBox's API did not answer (${helper.complaint}).`);
    });
  }

  close(): void {
    clearTimeout(this.idleTimer);
    this.helper?.end();
  }

  private async open(): Promise<Helper> {
    if (this.helper?.isAlive && this.helper.calls < CALLS_IN_A_LIFE) return this.helper;
    if (this.failed && Date.now() - this.failed.at < RETRY_MS) throw this.failed.error;
    this.close();
    return (this.helper = await startHelper(this.environment, this.uuid).catch((error: unknown) => {
      this.failed = { at: Date.now(), error: error as CheckrideError };
      throw error;
    }));
  }
}
