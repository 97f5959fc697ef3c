import { clipboard } from './clipboard.js';
import { input } from './input.js';
import { screenshot } from './look.js';

export const SCREEN_PERFORMERS = {
  ...{ screenshot, clipboard, input, type: input, keys: input, click: input, move: input },
  ...{ drag: input, scroll: input, mouse_down: input, mouse_up: input },
};
