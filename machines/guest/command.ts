// A task as a command: a fixed script, with the user's text in its environment.
import { readFileSync } from 'node:fs';
import { badInput } from '../../domain/errors.js';
import type { Command, Shell } from '../shell.js';

const DESKTOP_TASKS = ['windows', 'focus', 'resolution'];

export function guestCommand(
  { os }: Shell,
  {
    task,
    elevated,
    ...parameters
  }: { task: string; elevated?: boolean } & Record<string, string | number | boolean | undefined>,
): Command {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== false);
  const env = Object.fromEntries(given.map(([name, value]) => [`ARG_${name.toUpperCase()}`, String(value)]));
  if (Object.values(env).some((value) => value.includes('\0'))) {
    throw badInput('An argument holds a NUL character. Remove it.');
  }
  if (os === 'windows') {
    const desktop = DESKTOP_TASKS.includes(task);
    const script = [source('windows.ps1'), desktop ? source('windows-desktop.ps1') : '', `task_${task}`];
    return { script, env, desktop, elevated: elevated || undefined };
  }
  if (task.startsWith('registry')) throw badInput('Only Windows has a registry, and this machine is not Windows.');
  return { script: [source('linux.sh'), `task_${task}`], env, interpreter: 'sh', elevated };
}

/** Why a task failed, without the place in our own script. */
export function causeOf(stderr: string): string {
  return stderr
    .replace(/^At line \d+: .*$/m, '')
    .replace(/^Exception calling "\w+" with "\d+" argument\(s\): "(.*)"/, '$1')
    .trim()
    .replace(/(Permission denied|Operation not permitted)\.?$/, '$1. Add "elevated": true.');
}

function source(name: string): string {
  return readFileSync(new URL(name, import.meta.url), 'utf8');
}
