import type { Command } from 'commander';
import { jobStatus, standingOf } from '../operations/jobs/status.js';
import { Invocation } from './invocation.js';

export function addStatusCommand(program: Command): void {
  program
    .command('status <job>')
    .description(jobStatus.description)
    .action(async (job_id: string, _: object, command: Command) => {
      const invocation = new Invocation(command);
      const result = await jobStatus.invoke({ job_id }, invocation.call);
      invocation.print({ ...result, standing: standingOf(result.value) });
    });
}
