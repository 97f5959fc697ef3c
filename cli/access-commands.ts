import type { Command } from 'commander';
import { auditList } from '../operations/access/audit.js';
import { tokenCreate, tokenList, tokenRevoke } from '../operations/access/tokens.js';
import { resolveJob } from '../operations/jobs/naming.js';
import { addOperation, Invocation } from './invocation.js';

const withAccess = ({ write, ...rest }: { write?: boolean }): object => ({ ...rest, access: write ? 'write' : 'read' });

export function addAccessCommands(program: Command): void {
  const token = program.command('token').description('Manage the tokens that let others reach a project.');
  addOperation(token, 'create <name>', tokenCreate, withAccess)
    .option('--write', 'let it act; by default it only reads')
    .option('--person', 'for a person, whom the "agents" settings do not bind')
    .option('--expires <duration>', 'such as 30d; by default never');
  addOperation(token, 'list', tokenList);
  addOperation(token, 'revoke <name>', tokenRevoke);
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
