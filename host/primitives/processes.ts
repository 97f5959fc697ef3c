// A pid alone can come to mean another process, so a process is known by its pid and its start time.
import { execFile, execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export interface ProcessId {
  pid: number;
  started: string;
}

/** `undefined` when no such process lives. A zombie does not count. */
export function identify(pid: number): ProcessId | undefined {
  try {
    process.kill(pid, 0);
    const started = startTimeOf(pid);
    return started ? { pid, started } : undefined;
  } catch {
    asked.delete(pid);
    return undefined;
  }
}

export function isAlive(known: ProcessId | undefined): boolean {
  return known !== undefined && identify(known.pid)?.started === known.started;
}

/** Asks the process to end, insists after `graceMs`, and returns when it is gone. */
export async function terminate(known: ProcessId, graceMs: number): Promise<void> {
  const insistAt = Date.now() + graceMs;
  if (graceMs > 0 && isAlive(known)) signal(known.pid, 'SIGTERM');
  while (isAlive(known)) {
    if (Date.now() >= insistAt) signal(known.pid, 'SIGKILL');
    await sleep(20);
  }
}

/** Kills what is left of the process group that `leader` led, unless its pid now belongs to a stranger. */
export function killGroupOf(leader: ProcessId): void {
  const current = identify(leader.pid);
  const isSameBoot = process.platform !== 'linux' || leader.started.startsWith(linuxBootId());
  if (process.platform === 'win32' || !isSameBoot || (current && current.started !== leader.started)) return;
  signal(-leader.pid, 'SIGKILL');
}

/** Kills a detached process with all that it started, and returns when it is gone. */
export async function killTree(leader: ProcessId): Promise<void> {
  if (process.platform === 'win32' && isAlive(leader)) {
    const words = ['/T', '/F', '/PID', String(leader.pid)];
    await new Promise((resolve) => execFile('taskkill', words, { windowsHide: true }, resolve));
  }
  killGroupOf(leader);
  await terminate(leader, 0);
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It ended by itself in the meantime.
  }
}

function startTimeOf(pid: number): string | undefined {
  if (process.platform === 'linux') {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    // A zombie's other threads may still hold its ports and files.
    const isGone = fields[0] === 'Z' && fields[17] === '1';
    return isGone ? undefined : `${linuxBootId()}/${fields[19]}`;
  }
  const known = asked.get(pid);
  if (known && Date.now() - known.at < ASK_AGAIN_MS) return known.started;
  const started = askForStartTime(pid);
  asked.set(pid, { started, at: Date.now() });
  return started;
}

// Asking starts a program, which takes Windows most of a second, and callers poll.
const ASK_AGAIN_MS = 5000;
const asked = new Map<number, { started: string; at: number }>();

function askForStartTime(pid: number): string {
  const [program, ...args]: [string, ...string[]] =
    process.platform === 'win32'
      ? ['powershell', '-NoProfile', '-Command', `(Get-Process -Id ${pid}).StartTime.ToFileTimeUtc()`]
      : ['env', 'LC_ALL=C', 'TZ=UTC', 'ps', '-o', 'lstart=', '-p', String(pid)];
  return execFileSync(program, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
    windowsHide: true,
  }).trim();
}

let bootId: string | undefined;

function linuxBootId(): string {
  return (bootId ??= readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim());
}
