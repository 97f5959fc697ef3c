// A slow guest draws its pointer a while after the move. A picture taken before that would blame the click for it.
import { pollUntil } from '../../host/primitives/waiting.js';
import { lastPointer, type InputDevice, type Spot } from '../../machines/screen/input-device.js';
import { hasChanged } from '../../machines/screen/motion.js';
import type { Picture } from '../../machines/screen/picture.js';
import type { StepContext } from '../step-context.js';

/** A guest whose pointer is not in the picture at all costs this much. */
const REDRAW_MS = 500;

/** Moves the pointer, and returns once the screen shows that. */
export async function hoverOver({ machine }: StepContext, inputDevice: InputDevice, spot: Spot): Promise<void> {
  const look = (): Promise<Picture | undefined> => machine.role('screen').capture(spot.display);
  const from = lastPointer(machine);
  const before = from?.x === spot.x && from.y === spot.y ? undefined : await look();
  await inputDevice.move(spot);
  if (!before) return;
  const isRedrawn = async (): Promise<boolean> => hasChanged(before, (await look()) ?? before);
  await pollUntil(isRedrawn, { forMs: REDRAW_MS, longestPauseMs: 50 });
}
