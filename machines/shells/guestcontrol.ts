// Runs programs through the Guest Additions, so a VirtualBox guest needs no network. VBoxManage cannot feed a program
// its input and squeezes exit codes into one byte, so the input travels as a file and the true code is printed.
import { randomUUID } from 'node:crypto';
import { createWriteStream, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { execa } from 'execa';
import { CheckrideError } from '../../domain/errors.js';
import type { HostEnvironment } from '../../domain/machine.js';
import { clipStart, oneLine } from '../../domain/text.js';
import { listIfPresent, makePrivateFolder } from '../../host/files.js';
import { identify } from '../../host/processes.js';
import { environmentForVirtualBox, findVBoxManage } from '../drivers/virtualbox/vboxmanage.js';
import { STDERR_KEPT, type Exchange, type Exit, type Transport } from './transport.js';

export interface GuestLogin {
  machine: string;
  uuid: string;
  folder: string;
  environment: HostEnvironment;
  os?: 'windows';
  user: string;
  password: string;
}

const MARK = 'checkride-exit';
const ENDING = new RegExp(`${MARK} (-?\\d+)`);
const REFUSED = /VERR_AUTHENTICATION_FAILURE|VERR_ACCOUNT_RESTRICTED|not able to logon|restricted and can't be used/;
const CMD = ['--unquoted-args', '--', 'C:\\Windows\\System32\\cmd.exe', '/d', '/s', '/c'];

/** The arguments of `guestcontrol run`. With the program first and no `--exe`, all releases read them alike. */
const GUESTS = {
  posix: {
    makeFolder: ['--', '/bin/sh', '-c', 'printf "\\n%s/" "$(mktemp -d)"'],
    run: (file: string, commandLine: string) => [
      ...['--', '/bin/sh', '-c', `exec <"$1" && rm "$1" && cd && { (eval "$2"); echo "${MARK} $?" >&2; }`],
      ...['sh', file, commandLine],
    ],
  },
  windows: {
    makeFolder: [...CMD, '"echo %TEMP%\\"'],
    // `call` expands the variable a second time, when the program has ended.
    run: (file: string, commandLine: string) => [
      ...CMD,
      `"${commandLine} <"${file}" & call echo ${MARK} %^errorlevel% 1>&2 & del "${file}""`,
    ],
  },
};

export class GuestControlTransport implements Transport {
  private guestFolder?: string;
  private connection = new AbortController();

  constructor(private readonly login: GuestLogin) {}

  async exec(commandLine: string, { input, output, signal }: Exchange): Promise<Exit> {
    const guest = GUESTS[this.login.os ?? 'posix'];
    const name = `checkride-${randomUUID()}`;
    const [inputFile, passwordFile] = ['input', 'password'].map((kind) =>
      join(this.spool(), `${process.pid}-${name}.${kind}`),
    ) as [string, string];
    const cancel = AbortSignal.any([signal, this.connection.signal]);
    const control = (verb: string, args: string[], sink?: Writable): Promise<string> =>
      this.control([verb, '--username', this.login.user, '--passwordfile', passwordFile, ...args], cancel, sink);
    try {
      writeFileSync(passwordFile, this.login.password, { mode: 0o600 });
      await pipeline(input, createWriteStream(inputFile, { mode: 0o600 }), { signal });
      this.guestFolder ??= await lastLineOf((sink) => control('run', ['--profile', ...guest.makeFolder], sink));
      const file = `${this.guestFolder}${name}`;
      await control('copyto', [inputFile, file]);
      const stderr = await control('run', ['--profile', ...guest.run(file, commandLine)], output);
      const ending = ENDING.exec(stderr);
      if (!ending) throw this.failure(stderr);
      return { code: Number(ending[1]), stderr: stderr.slice(0, ending.index) };
    } catch (error) {
      // A reboot may have emptied the guest's temporary folder.
      this.guestFolder = undefined;
      signal.throwIfAborted();
      throw error;
    } finally {
      for (const file of [inputFile, passwordFile]) rmSync(file, { force: true });
    }
  }

  disconnect(): void {
    this.connection.abort();
    this.connection = new AbortController();
    this.guestFolder = undefined;
  }

  /** Returns the end of standard error. */
  private async control(args: string[], cancelSignal: AbortSignal, output?: Writable): Promise<string> {
    const { environment, uuid, machine } = this.login;
    const program = findVBoxManage(environment);
    if (!program)
      throw new CheckrideError('host', `Cannot reach ${machine}: VBoxManage was not found. Add it to PATH.`);
    const child = execa(program, ['guestcontrol', uuid, ...args], {
      ...{
        env: environmentForVirtualBox(environment),
        extendEnv: false,
        stdin: 'ignore',
        buffer: false,
        reject: false,
      },
      // On an interrupt it closes its session, of which a guest allows only 32.
      ...{ cancelSignal, killSignal: 'SIGINT' },
    });
    let stderr = '';
    child.stderr.setEncoding('utf8').on('data', (data: string) => (stderr = clipStart(stderr + data, STDERR_KEPT)));
    if (output) child.stdout.pipe(output, { end: false });
    else child.stdout.resume();
    if ((await child).failed && !ENDING.test(stderr)) throw this.failure(stderr);
    return stderr;
  }

  private failure(stderr: string): CheckrideError {
    const { machine, user } = this.login;
    if (REFUSED.test(stderr)) {
      const fix = 'Check the user and password under "guestcontrol". Windows refuses an account with no password.';
      return new CheckrideError('machine', `${machine} refused the login of ${user}. ${fix}`);
    }
    const cause = oneLine(stderr.split('\n')[0]?.replace(/^.*?error: /, '') ?? '') || 'no reason was given';
    return new CheckrideError(
      'unreachable',
      `The Guest Additions of ${machine} did not answer (${cause}). vm_info shows their run level.`,
    );
  }

  private spool(): string {
    const folder = makePrivateFolder(join(this.login.folder, 'guestcontrol'));
    // Each name starts with its writer's pid, so what a dead worker left can be told.
    for (const name of listIfPresent(folder).filter((left) => !identify(parseInt(left))))
      rmSync(join(folder, name), { force: true });
    return folder;
  }
}

/** VBoxManage's launcher may print a warning first. */
async function lastLineOf(run: (sink: Writable) => Promise<unknown>): Promise<string> {
  let text = '';
  await run(new Writable({ write: (chunk: Buffer, _, done) => done(void (text += chunk.toString())) }));
  return text.trim().split('\n').at(-1) ?? '';
}
