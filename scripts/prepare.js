// Usage: node scripts/prepare.js LANE. Installs and builds what the lane needs, and runs no test.
import { fail, installAndBuild, say } from './setup.js';

installAndBuild();
const { setUp } = await import('./lanes.js');
await setUp(process.argv[2], say).catch(fail);
