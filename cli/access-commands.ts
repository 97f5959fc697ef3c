import type { Command } from 'commander';
import { auditList } from '../operations/access/audit.js';
import { tokenCreate, tokenList, tokenRevoke } from '../operations/access/tokens.js';
import { resolveJob } from '../operations/jobs/naming.js';
import { Invocation } from './invocation.js';

interface TokenOptions {
  write?: boolean;
  person?: boolean;
  expires?: string;
}

export function addAccessCommands(program: Command): void {
  const token = program.command('token').description('Manage the tokens that let others reach a project.');
  token
    .command('create <name>')
    .description(tokenCreate.description)
    .option('--write', 'let it act; by default it only reads')
    .option('--person', 'for a person, whom the "agents" settings do not bind')
    .option('--expires <duration>', 'such as 30d; by default never')
    .action((name: string, { write, ...options }: TokenOptions, command: Command) =>
      new Invocation(command).run(tokenCreate, { name, access: write ? 'write' : 'read', ...options }),
    );
  token
    .command('list')
    .description(tokenList.description)
    .action((_: object, command: Command) => new Invocation(command).run(tokenList));
  token
    .command('revoke <name>')
    .description(tokenRevoke.description)
    .action((name: string, _: object, command: Command) => new Invocation(command).run(tokenRevoke, { name }));
  program
    .command('audit')
    .description(auditList.description)
    .option('--limit <count>', 'how many; 50 by default')
    .option('--actor <text>', 'only callers whose name holds this')
    .option('--project <name>', 'only this project')
    .option('--job <job>', 'only what started or named this job')
    .action(async ({ job, ...options }: { job?: string }, command: Command) => {
      const invocation = new Invocation(command);
      await invocation.run(auditList, { ...options, job: job && (await resolveJob(invocation.call, job)) });
    });
}
