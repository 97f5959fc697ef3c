// A WinRM client.
import { decode as decodeBytes } from '../../../domain/text/encoding.js';
import { decodeClixml } from './clixml.js';
import { RemoteProcess } from './remote-process.js';
import type { Session } from './session.js';

export { decodeClixml } from './clixml.js';
export { urlOf, type Endpoint } from './endpoint.js';
export { FAULTS, isFault, WinRmError, type Reason } from './errors.js';
export { RemoteProcess } from './remote-process.js';
export { Session } from './session.js';

export interface Result {
  stdout: string;
  stderr: string;
  exitCode: number;
}

/** Runs a command line to its end and keeps its output in memory. For more than that, use `RemoteProcess`. */
export async function runCommand(
  session: Session,
  commandLine: string,
  { input, signal = new AbortController().signal }: { input?: Buffer; signal?: AbortSignal } = {},
): Promise<Result> {
  const process = await RemoteProcess.start(session, commandLine, signal);
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  // Decoded only once joined, since a character can straddle two replies.
  const decode = (chunks: Buffer[]): string => decodeBytes(Buffer.concat(chunks));
  try {
    if (input) await process.send(input, { end: true }, signal);
    for (;;) {
      const { exitCode, ...output } = await process.receive(signal);
      stdout.push(output.stdout);
      stderr.push(output.stderr);
      if (exitCode !== undefined) return { stdout: decode(stdout), stderr: decodeClixml(decode(stderr)), exitCode };
    }
  } finally {
    await process.close();
  }
}

/** The command line for a script of up to about 3000 characters. It means the same to cmd.exe and to PowerShell. */
export function powerShellCommandLine(script: string): string {
  const encoded = Buffer.from(script, 'utf16le').toString('base64');
  return `powershell.exe -NoProfile -NonInteractive -InputFormat None -ExecutionPolicy Bypass -EncodedCommand ${encoded}`;
}
