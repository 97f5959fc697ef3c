import { fail, forgetApiSettings, installAndBuild, say } from './setup.js';

forgetApiSettings();
installAndBuild();
const { setUp } = await import('./lanes.js');
await setUp('default', say).catch(fail);
await import('../test/upgrades/record.js');
