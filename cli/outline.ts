import { readFileSync } from 'node:fs';
import type { Command } from 'commander';

/** A command without its code. */
export interface Outline {
  name: string;
  /** As help shows them, such as `<job>`. */
  arguments: string[];
  description: string;
  /** Such as `--machine <name>`. */
  options: string[];
  commands: Outline[];
  module?: string;
}

export function readOutlines(): Outline[] {
  return JSON.parse(readFileSync(new URL('outline.json', import.meta.url), 'utf8')) as Outline[];
}

export function outlineOf(command: Command): Outline {
  return {
    name: command.name(),
    arguments: command.usage().match(/[<[](?!options|command)[^\]>]+[\]>]/g) ?? [],
    description: command.description(),
    options: command.options.map(({ flags }) => flags.replace(/^-\w, /, '')),
    commands: command.commands.map(outlineOf),
  };
}
