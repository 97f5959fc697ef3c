import type { Command } from 'commander';
import { jobList } from '../operations/jobs/list.js';
import { jobStatus, standingOf } from '../operations/jobs/status.js';
import { addOperation, Invocation } from './invocation.js';

export function addStatusCommands(program: Command): void {
  addOperation(program, 'jobs', jobList)
    .option('--status <status>', 'only jobs with this status', (status) => status.toUpperCase())
    .option('--limit <count>', 'how many; 20 by default')
    .option('--direct', 'also list direct vm_* calls')
    .option('--children', "also list missions' child jobs");
  program
    .command('status <job>')
    .description(jobStatus.description)
    .action(async (job_id: string, _: object, command: Command) => {
      const invocation = new Invocation(command);
      const result = await jobStatus.invoke({ job_id }, invocation.call);
      invocation.print({ ...result, standing: standingOf(result.value) });
    });
}
