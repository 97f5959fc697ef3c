// A command on Windows, where an exit code can mean "try later" or "I am rebooting".
import type { StepOutcome } from '../../../domain/job/outcome.js';
import { INSTALLER } from '../../../domain/scripts/windows.js';
import type { ActionOf } from '../../../domain/steps/index.js';
import type { Command } from '../../../machines/shell.js';
import { commandOutcome, isAmong, outputData } from '../../commands/command-outcome.js';
import type { EndedCommand } from '../../commands/open-command.js';
import { awaitReboot } from '../../commands/reboot.js';
import { repeat } from '../../commands/repeat.js';
import { runCommand } from '../../commands/run-command.js';
import { ok, type StepContext } from '../../step-context.js';

const BUSY_PATIENCE_MS = 60 * 60_000;

export async function runOnWindows(
  context: StepContext,
  command: Command,
  action: ActionOf<'run'>,
): Promise<StepOutcome> {
  const accepts = (candidate: number): boolean => isAmong(candidate, action.ok);
  const foreseesReboot = action.expect_reboot || accepts(INSTALLER.rebootNeeded);
  const accepted = [...(action.ok ?? []), ...(foreseesReboot ? [INSTALLER.rebootBegun] : [])];
  const ended = await runWhenFree(context, { ...command, accepted }, action.ok);
  const code = codeOf(ended);
  // The reboot can come before the installer has said so.
  if (ended.end.state === 'rebooted' && (action.expect_reboot || accepts(INSTALLER.rebootBegun))) {
    const rebooted = await awaitReboot(context, ended, ok('', outputData(context, ended)));
    if (action.expect_reboot || !/[\n;]/.test(action.command.trim())) return rebooted;
    // Nothing says how far it got, so the plan's word that a reboot may come does not cover its other lines.
    const fix = 'Give the installer a step of its own, or keep it from rebooting, as /norestart does.';
    const summary = `The machine rebooted before the script had ended, so some of its lines may not have run. ${fix}`;
    return { ...rebooted, status: 'failed', summary };
  }
  const beganReboot = code === INSTALLER.rebootBegun;
  const isForeseen = beganReboot && foreseesReboot;
  const outcome = commandOutcome(context, ended, isForeseen ? { ...action, ok: [code] } : action);
  if (outcome.status === 'failed' && (beganReboot || code === INSTALLER.rebootNeeded) && !accepts(code)) {
    const how = context.job.spec.role === 'direct' ? '' : ` To accept it, add "ok: [0, ${code}]".`;
    outcome.summary += ` That is an installer's success, with a reboot.${how}`;
  }
  // Also for a failed step, so that the clean-up does not run into the reboot.
  return beganReboot || (action.expect_reboot && outcome.status === 'ok')
    ? awaitReboot(context, ended, outcome)
    : outcome;
}

function runWhenFree(context: StepContext, command: Command, accepted: number[] | undefined): Promise<EndedCommand> {
  let hasNoted = false;
  const isDone = (ended: EndedCommand): boolean => {
    if (codeOf(ended) !== INSTALLER.busy || isAmong(INSTALLER.busy, accepted)) return true;
    context.waitingFor = 'another installation to end (exit code 1618)';
    if (!hasNoted) context.note('Another installation is running (exit code 1618). The command will be tried again.');
    hasNoted = true;
    return false;
  };
  return repeat(context, context.startedAt + BUSY_PATIENCE_MS, (name) => runCommand(context, command, name), isDone);
}

function codeOf({ end }: EndedCommand): number | undefined {
  return end.state === 'exited' ? end.code : undefined;
}
