import type { Command } from 'commander';
import { CheckrideError, messageOf } from '../domain/errors.js';
import { findTool } from '../operations/index.js';
import { DEFAULT_TOOLSETS, TOOL_CALL_MS } from '../operations/operation.js';
import { Invocation } from './invocation.js';

interface McpOptions {
  toolsets?: string[];
  readOnly?: boolean;
}

export function addToolCommands(program: Command): void {
  program
    .command('mcp')
    .description('Serve MCP on standard input and output.')
    .option('--toolsets <list>', `comma-separated, or "all"; by default ${DEFAULT_TOOLSETS.join(',')}`, (list) =>
      list.split(',').map((name) => name.trim()),
    )
    .option('--read-only', 'offer only the tools that change nothing')
    .action(async (options: McpOptions, command: Command) => {
      const { serveStdio } = await import('../mcp/server.js');
      await serveStdio(new Invocation(command, 'agent').call.session, options);
    });
  program
    .command('call <tool> [json]')
    .description('Call an MCP tool as an agent would, and print its structured result.')
    .action(async (tool: string, json: string | undefined, _: object, command: Command) => {
      const invocation = new Invocation(command, 'agent');
      const result = await findTool(tool).invoke(parseArguments(json), {
        ...invocation.call,
        deadline: Date.now() + TOOL_CALL_MS,
      });
      invocation.print({ ...result, text: JSON.stringify(result.value, null, 2) });
    });
}

function parseArguments(json = '{}'): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    throw new CheckrideError(
      'input',
      `The arguments are not JSON (${messageOf(error)}). Write them like '{"vm_name": "db"}'.`,
    );
  }
}
