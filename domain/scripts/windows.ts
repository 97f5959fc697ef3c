// The rules of commands on Windows.
import { badInput } from '../errors.js';

/** What installers exit with, after Windows Installer's example. */
export const INSTALLER = { busy: 1618, rebootBegun: 1641, rebootNeeded: 3010 };

const INTERPRETERS = ['powershell', 'pwsh', 'cmd'] as const;

export function windowsInterpreter(typed = 'powershell'): (typeof INTERPRETERS)[number] {
  const name = typed
    .trim()
    .toLowerCase()
    .replace(/\.exe$/, '');
  const known = INTERPRETERS.find((candidate) => candidate === name);
  if (known) return known;
  const fix = `Choose ${INTERPRETERS.join(', ')}, and call other programs from there.`;
  throw badInput(`"${typed}" is not a shell for Windows. ${fix}`);
}

/** Windows documents its large codes in hex. */
export function formatExitCode(code: number): string {
  return code < 0 || code > 0xffff ? `${code} (0x${(code >>> 0).toString(16).toUpperCase()})` : String(code);
}
