import type { Action, ActionKind } from '../../domain/action.js';
import type { StepOutcome } from '../../domain/job.js';
import { fixingWhatItMakes } from '../fixed-files.js';
import { HOST_TOOL_PERFORMERS, locateMachine } from '../host-tools/index.js';
import { noticeVagrantfiles, watchVagrantfiles } from '../host-tools/shared-vagrantfiles.js';
import { askIfUnconfirmed } from '../host-tools/vagrantfile-gate.js';
import { cloneIfEphemeral, VM_PERFORMERS } from '../machines/index.js';
import type { Performer, StepContext } from '../step-context.js';
import { outageAt } from '../unattended/outage.js';
import { capture } from './capture.js';
import { check } from './check.js';
import { clipboard } from './clipboard.js';
import { download } from './download.js';
import { guest } from './guest.js';
import { input } from './input.js';
import { reboot, start, stop } from './power.js';
import { host, run } from './run.js';
import { screenshot } from './screen.js';
import { restore, snapshot } from './snapshots.js';
import { manySteps, tool } from './tool.js';
import { upload } from './upload.js';
import { vagrantfile } from './vagrantfile.js';
import { confirm, wait } from './wait.js';

const PERFORMERS: { [Kind in ActionKind]: Performer<Kind> } = {
  start,
  stop,
  reboot,
  snapshot,
  restore,
  run,
  host,
  upload,
  download,
  wait,
  confirm,
  check,
  screenshot,
  type: input,
  keys: input,
  click: input,
  move: input,
  drag: input,
  scroll: input,
  mouse_down: input,
  mouse_up: input,
  input,
  clipboard,
  capture,
  guest,
  ...HOST_TOOL_PERFORMERS,
  ...VM_PERFORMERS,
  pilot: manySteps,
  mechanic: manySteps,
  jobs: manySteps,
  vagrantfile,
  tool,
};

/** Any step may have to run Vagrant, if only to learn its machine's login. */
export async function perform(action: Action, context: StepContext): Promise<StepOutcome> {
  await watchVagrantfiles(context);
  noticeVagrantfiles(context.job);
  return fixingWhatItMakes(context, () => performOnMachine(action, context))
    .catch(askIfUnconfirmed)
    .finally(() => noticeVagrantfiles(context.job));
}

async function performOnMachine(action: Action, context: StepContext): Promise<StepOutcome> {
  const outage = await outageAt(context);
  if (outage) return outage;
  await locateMachine(action, context);
  await cloneIfEphemeral(action, context);
  return await (PERFORMERS[action.kind] as Performer<ActionKind>)(action, context);
}
