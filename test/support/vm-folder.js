import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/**
 * A temporary folder for VMs. `cleanUp()` ends every VM that lives under it, then removes it. VMs are detached, so
 * another process does that, and does it too when the test's own process is killed.
 * `virtualBoxVariables(path)` gives the environment of a VirtualBox home inside the folder.
 */
export function vmFolder(virtualBoxVariables) {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'checkride-vm-')));
  const variables = virtualBoxVariables?.(path);
  const reaper = spawn(
    process.execPath,
    [join(import.meta.dirname, 'vm-reaper.js'), path, ...(variables ? ['virtualbox'] : [])],
    { detached: true, stdio: ['pipe', 'ignore', 'inherit'], env: { ...process.env, ...variables } },
  );
  const ended = once(reaper, 'exit');
  reaper.unref();
  reaper.stdin.unref();
  async function cleanUp() {
    reaper.ref();
    reaper.stdin.end();
    const [code] = await ended;
    if (code !== 0) throw new Error(`The VMs under ${path} could not be cleaned up.`);
  }
  return { path, variables, cleanUp };
}
