// The screen as a pilot's input met it. A replay finds in this frame what a bare coordinate was aimed at.
import { APPROACH_FRAME, asideOf } from '../../domain/replay/recorded-actions.js';
import { lastPointer, type InputDevice, type Spot } from '../../machines/screen/input-device.js';
import type { StepContext } from '../step-context.js';
import { takeFrame } from './frames.js';
import { hoverOver } from './hover.js';

/** `spot` is for an input that is aimed by coordinates. */
export async function recordApproach(
  context: StepContext,
  inputDevice: InputDevice,
  display: number,
  spot?: Spot,
): Promise<void> {
  const pointer = lastPointer(context.machine);
  const isFree = pointer?.display === display && pointer.buttons.length === 0;
  const aside = spot && isFree && asideOf(pointer, spot, spot.screen.width);
  if (aside) await hoverOver(context, inputDevice, { ...spot, ...aside });
  await takeFrame(context, { display, name: APPROACH_FRAME });
}
