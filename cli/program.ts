import { Command } from 'commander';
import { packageVersion } from '../host/version.js';

/** Loading every command takes longer than these two take to run, and scripts and agents start them often. */
const QUICK: Record<string, () => Promise<(program: Command) => void>> = {
  status: async () => (await import('./status-command.js')).addStatusCommand,
  mcp: async () => (await import('./mcp-command.js')).addMcpCommand,
};

/** With all of its commands, unless `wanted` is a quick one. */
export async function createProgram(wanted = ''): Promise<Command> {
  const program = new Command('checkride')
    .description('Installs and validates software on real machines, in jobs that survive every restart.')
    .version(packageVersion())
    .option('--json', 'print one JSON value on standard output')
    .option('--config <file>', 'the settings file; by default the nearest checkride.yaml')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined })
    .exitOverride();
  const quick = Object.hasOwn(QUICK, wanted) ? QUICK[wanted] : undefined;
  const addCommands = quick ? await quick() : (await import('./commands.js')).addCommands;
  addCommands(program);
  return program;
}
