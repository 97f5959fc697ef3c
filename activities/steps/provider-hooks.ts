// A provider that makes its machines through steps of its own also has a say in the steps that use them.
import type { StepOutcome } from '../../domain/job/outcome.js';
import { managerOf, type Manager } from '../../domain/providers/index.js';
import type { Action } from '../../domain/steps/index.js';
import { JobRuntime } from '../job-runtime.js';
import { StepContext } from '../step-context.js';
import { OPENTOFU_HOOKS, VAGRANT_HOOKS } from './host-programs/hooks.js';

export interface ProviderHooks {
  /** Before each step on one of its machines, which may have been brought up by hand or by an earlier job. */
  locate: (action: Action, context: StepContext) => Promise<void>;
  /** In place of the `start` step. */
  start?: (context: StepContext) => Promise<StepOutcome>;
  /** Around every step of every job. */
  aroundStep?: (context: StepContext, perform: () => Promise<StepOutcome>) => Promise<StepOutcome>;
  /** Before every job's final record. */
  atEnd?: (job: JobRuntime) => void;
}

export const PROVIDER_HOOKS: Record<Manager, ProviderHooks> = { vagrant: VAGRANT_HOOKS, opentofu: OPENTOFU_HOOKS };

export function hooksOf({ job, request: { step } }: StepContext): ProviderHooks | undefined {
  const manager = step.machine === undefined ? undefined : managerOf(job.machineSpec(step.machine));
  return manager && PROVIDER_HOOKS[manager];
}
