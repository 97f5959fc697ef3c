export { lease } from './lease.js';
export { mechanic, pilot } from './pilot.js';
