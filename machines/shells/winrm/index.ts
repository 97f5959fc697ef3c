// A WinRM client.
export { decodeClixml } from './clixml.js';
export { urlOf, type Endpoint } from './endpoint.js';
export { FAULTS, isFault, WinRmError, type Reason } from './errors.js';
export { RemoteProcess } from './remote-process.js';
export { Session } from './session.js';

/** The command line for a script of up to about 3000 characters. It means the same to cmd.exe and to PowerShell. */
export function powerShellCommandLine(script: string): string {
  const encoded = Buffer.from(script, 'utf16le').toString('base64');
  return `powershell.exe -NoProfile -NonInteractive -InputFormat None -ExecutionPolicy Bypass -EncodedCommand ${encoded}`;
}
