// Usage: node scripts/test.js LANE [VITEST ARGUMENTS]. Installs what the lane needs, then runs it.
import { fail, forgetApiSettings, installAndBuild, run, say } from './setup.js';

const [lane, ...rest] = process.argv.slice(2);
// Only the live lane may reach the real API, whatever this shell has set.
if (lane !== 'live') forgetApiSettings();
installAndBuild();
const { SELF_CONTAINED, setUp } = await import('./lanes.js');
for (const each of lane === 'all' ? SELF_CONTAINED : [lane]) {
  await setUp(each, say).catch(fail);
  run(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...rest], {
    env: { ...process.env, CHECKRIDE_TEST_LANE: each },
  });
}
