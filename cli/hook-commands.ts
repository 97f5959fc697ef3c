import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { hookCommand } from '../operations/hook/command.js';
import { hookSteering } from '../operations/hook/steering.js';
import { addOperation, Invocation } from './invocation.js';

export function addHookCommands(program: Command): void {
  const hook = program.command('hook').description("Answer a coding agent's hook before it uses a tool.");
  addOperation(hook, 'command', hookCommand, async () => ({ command: await text(process.stdin) }));
  hook
    .command('steering <job>')
    .description(hookSteering.description)
    .option('--pilot <name>', 'only while this pilot flies it, as an earlier answer named it')
    .action((job_id: string, options: object, command: Command) =>
      new Invocation(command, 'agent').run(hookSteering, { job_id, ...options }),
    );
}
