import { installAndBuild, run } from './setup.js';

installAndBuild();
// Ctrl+C reaches the demo too, which needs a moment to stop its VM.
process.on('SIGINT', () => undefined);
run(process.execPath, ['bin/checkride.js', 'demo', ...process.argv.slice(2)]);
