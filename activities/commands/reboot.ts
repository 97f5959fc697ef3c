import type { StepOutcome } from '../../domain/job/outcome.js';
import { awaitShell } from '../reaching.js';
import type { StepContext } from '../step-context.js';
import { CommandSite, type EndedCommand } from './open-command.js';
import { bootOf } from './run-command.js';

/** Waits out the reboot that a command began, and adds the proof to the step's outcome. */
export async function awaitReboot(
  context: StepContext,
  { command }: EndedCommand,
  outcome: StepOutcome,
): Promise<StepOutcome> {
  context.waitingFor = undefined;
  const priorBoot = bootOf(context, command);
  const boot = await awaitShell(context, priorBoot);
  context.machine.advanceEpoch();
  await new CommandSite(context.job, context.machine.name).discard(command);
  return {
    ...outcome,
    summary: outcome.status === 'ok' ? 'Rebooted, and the shell answers.' : outcome.summary,
    data: { ...outcome.data, prior_boot_id: priorBoot, boot_id: boot },
  };
}
