import { badInput } from '../domain/errors.js';
import { suggestion } from '../domain/text/spelling.js';

export const TOOLSETS = [
  'jobs',
  'vm',
  'machine',
  'guest',
  'evidence',
  'record',
  'vagrant',
  'build',
  'podman',
  'ci',
  'kvm',
  'debug',
] as const;
export type Toolset = (typeof TOOLSETS)[number];
export const DEFAULT_TOOLSETS: readonly Toolset[] = ['jobs', 'vm'];
/** Claude Code loads a tool only when it is wanted, so its subagents' toolsets cost nothing until then. */
export const CLAUDE_TOOLSETS = ['jobs', 'vm', 'guest', 'evidence', 'record', 'machine', 'vagrant', 'build', 'podman'];

export function requireToolsets(names: string[]): void {
  const choices = [...TOOLSETS, 'all'];
  const unknown = names.find((name) => !choices.includes(name));
  if (unknown !== undefined) throw badInput(`There is no toolset "${unknown}". ${suggestion(unknown, choices)}`);
}
