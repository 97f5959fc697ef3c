import { pause, reset, resume } from './execution.js';
import { reboot, start, stop } from './start-stop.js';

export const POWER_PERFORMERS = { start, stop, reboot, pause, resume, reset };
