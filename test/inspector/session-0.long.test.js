// Against the stand-in for Windows: the guest's script runs in real PowerShell, and the test writes the process table.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/project.js';
import { windowsProject } from '../windows/fixture.js';

const fixture = windowsProject();
const row = (ProcessId, ParentProcessId, Name, more) => ({
  ...{ ProcessId, ParentProcessId, Name, SessionId: 0, KernelModeTime: 0, UserModeTime: 0 },
  ...more,
});
const msiexec = (pid, parent, CommandLine) =>
  row(pid, parent, 'msiexec.exe', { CommandLine, ExecutablePath: join(fixture.host.root, 'bin/msiexec') });

test.each([
  ['msiexec /i C:\\slow.msi', 'session_0'],
  ['msiexec /i C:\\slow.msi /qn', 'no_progress'],
])('"%s" that sits idle is named %s', async (command, cause) => {
  const { project, host } = fixture;
  host.put('C/slow.msi', { codes: [0], seconds: 600 });
  const plan = {
    machine: 'win',
    on_blocked: 'fail',
    watchdog: { stall: '3s', confirm: '1s' },
    steps: [{ run: command }],
  };
  const job_id = await project.start(plan);
  const commands = join(host.environment.LOCALAPPDATA, 'Checkride/commands');
  const claim = join(commands, `${job_id}-1-1/claim`);
  await until('the launcher', () => existsSync(claim));
  const launcher = Number(readFileSync(claim, 'utf8').split(' ')[1]);
  host.put('cim/Win32_Process.json', [row(launcher, 900, 'powershell.exe'), msiexec(launcher + 1, launcher, command)]);
  await project.settled(job_id);
  expect(await project.call('job_inspect', { job_id, size: 'quick' })).toMatchObject({ status: 'FAILED', cause });
});

test('a pilot that starts a GUI program and leaves it is told at once where it went', async () => {
  const { project, host } = fixture;
  host.put('C/quick.msi', { codes: [0] });
  host.put('cim/Win32_Process.json', [msiexec(77, 76, 'msiexec /i C:\\quick.msi')]);
  const { job_id } = await project.call('job_open', { vm_name: 'win', goal: 'Open the wizard' });
  const { steering } = await project.call('vm_powershell', {
    job_id,
    script: 'Start-Process msiexec "/i C:/quick.msi"',
  });
  expect(steering).toEqual([expect.stringMatching(/session 0: msiexec\.exe .* "desktop: true"/)]);
});
