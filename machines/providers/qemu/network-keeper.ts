// A program: runs a network's switch, and again whenever it is killed.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { sleep } from '../../../host/primitives/waiting.js';

const SWITCH = fileURLToPath(new URL('network-switch.js', import.meta.url));
/** On Windows a kill looks like a failure. One that comes this soon would only come again. */
const FAILED_START_MS = 2000;
const PAUSE_MS = 200;

for (; ; await sleep(PAUSE_MS)) {
  const began = Date.now();
  const { status, signal } = spawnSync(process.execPath, [SWITCH], { stdio: 'inherit', windowsHide: true });
  if (status === 0 || (signal === null && Date.now() - began < FAILED_START_MS)) break;
}
