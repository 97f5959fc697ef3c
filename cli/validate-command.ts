import type { Command } from 'commander';
import { planValidate } from '../operations/jobs/validate.js';
import { Invocation } from './invocation.js';
import { planInput, withPlanOptions, type PlanOptions } from './options.js';

export function addValidateCommand(program: Command): void {
  withPlanOptions(program.command('validate <plan>'))
    .description('Check a plan, and run nothing.')
    .action((plan: string, options: PlanOptions, command: Command) =>
      new Invocation(command).run(planValidate, planInput(plan, options)),
    );
}
