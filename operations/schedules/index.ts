import { scheduleControl } from './control.js';
import { scheduleList } from './list.js';
import { scheduleSet } from './set.js';

export const SCHEDULE_TOOLS = [scheduleSet, scheduleList, scheduleControl];
