import type { MachineRef } from '../machine/reads.js';
import type { Picture } from './views.js';

export const SCREEN_SIZES = ['small', 'full'] as const;
export type ScreenSize = (typeof SCREEN_SIZES)[number];

export interface LiveScreen {
  /** Its size is the screen's, however small the image. Absent while the machine is off or shows nothing. */
  picture?: Picture;
}

/** The worker holds the drivers, so it supplies this. It returns when `signal` fires. */
export type WatchScreen = (
  machine: MachineRef,
  viewer: { size: ScreenSize; show(screen: LiveScreen): void },
  signal: AbortSignal,
) => Promise<void>;
