import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { until } from '../support/project.js';
import { LICENCE, windowsProject } from './fixture.js';

const win = windowsProject();

test('an install that exits with 3010 runs once, through a killed engine and its reboot', async () => {
  const { project, host } = win;
  project.write('acme.msi', JSON.stringify({ codes: [3010], seconds: 2 }));
  const job = await project.start({
    machine: 'win',
    vars: { dir: 'Acme Setup' },
    steps: [
      { reboot: 'if_needed' },
      { upload: { from: './acme.msi', to: 'C:\\{{vars.dir}}\\acme.msi' } },
      {
        run: '"key {{secrets.LICENCE}}"\nmsiexec /i C:\\{{vars.dir}}\\acme.msi KEY={{secrets.LICENCE}}\n"done"',
        ok: [0, 3010],
      },
      { confirm: 'Reboot now?' },
      { reboot: 'if_needed' },
    ],
    checks: [{ run: "@(Get-Content 'C:\\{{vars.dir}}\\acme.msi.runs').Count", equals: '1' }],
  });
  const pids = await project.up();
  await until('the installer', () => win.installs('Acme Setup/acme.msi').length > 0);
  for (const pid of Object.values(pids)) process.kill(pid, 'SIGKILL');
  await project.up();

  expect(await project.settled(job)).toMatchObject({ status: 'BLOCKED' });
  expect(win.reboots()).toBe(0);
  await project.cli(['resume', job]);
  expect(await project.settled(job)).toMatchObject({ status: 'SUCCESS', verified: true });
  expect(win.installs('Acme Setup/acme.msi')).toEqual([['/i', 'C:\\Acme Setup\\acme.msi', `KEY=${LICENCE}`]]);
  expect(project.output(job, '3-1')).toBe('key [secret LICENCE]\ndone\n');
  expect(host.lines('events')).toEqual(['msiexec 3010', 'shutdown /r /f /t 0 /d p:4:1', 'boot', 'ready']);
  expect(spawnSync('grep', ['-rl', '-D', 'skip', 'canary', project.home], { encoding: 'utf8' })).toMatchObject({
    status: 1,
    stdout: '',
  });
});
