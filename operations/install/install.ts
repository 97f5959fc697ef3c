import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { z } from 'zod';
import { flag, text } from '../../domain/schema/fields.js';
import { plural, printable } from '../../domain/text/format.js';
import { resolveLinks } from '../../host/primitives/links.js';
import { packagePath } from '../../host/primitives/version.js';
import { defineOperation } from '../operation.js';
import { CLAUDE_TOOLSETS, requireToolsets } from '../toolsets.js';
import type { Session } from '../session.js';
import { workspaceIfSound } from '../workspace.js';
import { AGENT_NAMES, AGENTS } from './agents.js';
import type { ServerEntry } from './server-list.js';
import { skillFiles } from './skills.js';

export const agentInstall = defineOperation({
  name: 'install',
  effect: 'act',
  description: 'Register the MCP server and the skills with a coding agent, leaving its other settings as they are.',
  input: z.strictObject({
    agents: z.array(z.enum(AGENT_NAMES)).min(1),
    global: flag.default(false),
    undo: flag.default(false),
    toolsets: z.array(text).optional(),
  }),
  handle: async ({ agents, global, undo, toolsets }, { session }) => {
    requireToolsets(toolsets ?? []);
    const { Installation } = await import('./installation.js');
    const workspace = workspaceIfSound(session);
    const root = global ? homedir() : (workspace?.folder ?? session.cwd);
    const prepared = agents.map((agent) => {
      const places = AGENTS[agent].places(root, global, session.variables);
      const offered = toolsets ?? (agent === 'claude' ? CLAUDE_TOOLSETS : undefined);
      const entry = entryOf(session, global, offered ? ['--toolsets', offered.join(',')] : []);
      // Cursor does not promise to start a server in the project's folder.
      if (agent === 'cursor' && !global && workspace?.file !== undefined)
        entry.args.push('--config', `\${workspaceFolder}/${workspace.file.split(/[\\/]/).at(-1)}`);
      const installation = new Installation(session.home, resolve(places.config));
      const files = skillFiles(places);
      const apply = undo ? () => installation.undo(entry, files) : installation.prepare(entry, files);
      return { agent, places, apply };
    });
    return { undo, global, agents: prepared.map(({ agent, places, apply }) => ({ agent, ...places, ...apply() })) };
  },
  format: ({ undo, global, agents }) => {
    const lines = agents.flatMap(({ agent, config, skills, changed, kept }) => {
      const { title, localNote = '' } = AGENTS[agent];
      const done = undo
        ? `taken out, which changed ${plural(changed.length, 'file')}.`
        : `the server is in ${config}, and the skills are in ${skills}. ${global ? '' : localNote}`;
      const head = `${title}: ${changed.length > 0 ? done : 'nothing to change.'}`.trimEnd();
      const whose = (file: string): string => (file === config ? `The entry "checkride" in ${file}` : file);
      return [head, ...kept.map((file) => `  ${whose(file)} is your own, and was left as it is.`)];
    });
    return printable([...lines, ...(undo ? [] : ['To take it out, run the same command with --undo.'])].join('\n'));
  },
});

/**
 * A project's file may be shared, so it names the command if that is on PATH. Otherwise the paths are whole: a program
 * that is started from the desktop has no PATH, and on Windows the command is a script that needs a shell.
 */
function entryOf({ environment }: Session, isGlobal: boolean, options: string[]): ServerEntry {
  const program = packagePath('bin', 'checkride.js');
  const isOnPath = (environment.PATH ?? '')
    .split(delimiter)
    // npx and npm scripts add folders that the agent will not have.
    .some((folder) => !folder.includes('node_modules') && resolveLinks(join(folder, 'checkride')) === program);
  return isOnPath && !isGlobal
    ? { command: 'checkride', args: ['mcp', ...options] }
    : { command: process.execPath, args: [program, 'mcp', ...options] };
}
