export { errand, host } from './fleet.js';
export { inspector } from './inspector.js';
export { lease } from './lease.js';
export { notify } from './notify.js';
export { mechanic, pilot } from './job.js';
export { scheduledRun } from './scheduled-run.js';
