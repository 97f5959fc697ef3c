import type { Command } from 'commander';
import { planValidate } from '../operations/jobs/validate.js';
import { addOperation } from './invocation.js';
import { withPlanOptions } from './options.js';

export function addValidateCommand(program: Command): void {
  withPlanOptions(addOperation(program, 'validate <plan>', planValidate)).description('Check a plan, and run nothing.');
}
