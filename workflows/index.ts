export { lease } from './lease.js';
export { pilot } from './pilot.js';
