// Pause, resume and reset.
import { unknownEffect } from '../../../domain/errors.js';
import type { PowerState } from '../../../domain/machine/machine.js';
import { pollUntil } from '../../../host/primitives/waiting.js';
import type { Machine } from '../../../machines/machine.js';
import { notRunning } from '../../../machines/providers/console-rules.js';
import { markSerial } from '../../../machines/screen/serial.js';
import { awaitShell } from '../../reaching.js';
import { ok, type Performer } from '../../step-context.js';

/** How long the firmware may take to show a reset that a dead worker had just asked for. */
const SIGN_MS = 10_000;

export const pause: Performer<'pause'> = async (_, context) => {
  const { machine } = context;
  await requireIn(machine, ['running', 'paused']);
  await context.intend('pause', {});
  await machine.role('execution').pause();
  machine.disconnect();
  return ok('Paused.', { state: await machine.state() });
};

export const resume: Performer<'resume'> = async (_, context) => {
  const { machine } = context;
  await requireIn(machine, ['running', 'paused']);
  await context.intend('resume', {});
  await machine.driver.power.start();
  return ok('Resumed.', { state: await machine.state() });
};

/** Not safe to repeat: the boot that it began may be an installer's. So a retry only looks. */
export const reset: Performer<'reset'> = async (action, context) => {
  const { machine, signal } = context;
  const screen = machine.role('screen');
  const earlier = context.intended('reset');
  if (!earlier) {
    await requireIn(machine, ['running']);
    const execution = machine.role('execution');
    await markSerial(machine);
    await context.intend('reset', { boot: await screen.bootMark() });
    machine.advanceEpoch();
    await execution.reset();
  } else if (!context.intended('was reset')) {
    const hasBooted = async (): Promise<boolean> => (await screen.bootMark()) !== earlier.facts.boot;
    if (!(await pollUntil(hasBooted, { forMs: SIGN_MS, signal }))) {
      throw unknownEffect(
        `The worker died as it was about to reset ${machine.name}, which shows no new boot. The reset was not repeated.`,
      );
    }
  }
  await context.intend('was reset', {});
  machine.disconnect();
  if (action.wait === false || !machine.spec.shell) return ok('Reset.', { state: await machine.state() });
  return ok('Reset, and the shell answers.', { state: 'running', boot_id: await awaitShell(context) });
};

async function requireIn(machine: Machine, states: (PowerState | 'unknown')[]): Promise<void> {
  const state = await machine.state();
  if (!states.includes(state)) throw notRunning(machine.name, state);
}
