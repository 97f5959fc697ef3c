import { beforeAll, expect, test } from 'vitest';
import { LICENCE, windowsProject } from '../windows/fixture.js';
import { addressTool } from './address-tool.js';
import { fileTools, guestTools } from './file-tools.js';

const win = windowsProject();
let call;

beforeAll(async () => void (call = await guestTools(win.project, 'win')));

addressTool((...args) => call(...args));

fileTools(
  (...args) => call(...args),
  () => win.host.environment.USERPROFILE,
);

test('info, resources, processes, services and the event log', async () => {
  const ago = (seconds) => new Date(Date.now() - seconds * 1000).toJSON();
  const memory = { TotalVisibleMemorySize: 8_000_000, FreePhysicalMemory: 1000 };
  const classes = {
    OperatingSystem: {
      CSName: 'WIN11',
      Caption: 'Windows 11 Pro',
      Version: '10.0',
      LastBootUpTime: ago(0),
      SystemDrive: 'C:',
      ...memory,
    },
    LogicalDisk: [
      { DeviceID: 'D:', Size: 1 },
      { DeviceID: 'C:', Size: 6e10, FreeSpace: 1e10 },
    ],
    Processor: [{ LoadPercentage: 0 }],
    Process: [
      { ProcessId: 4, Name: 'System', WorkingSetSize: 1 },
      { ProcessId: 8, Name: 'msiexec.exe', WorkingSetSize: 9, UserModeTime: 3e7, CommandLine: `KEY=${LICENCE}` },
    ],
    Service: [{ Name: 'Acme', State: 'Running', DisplayName: 'Acme Server' }],
  };
  for (const [name, instances] of Object.entries(classes)) win.host.put(`cim/Win32_${name}.json`, instances);
  const entry = (Level, seconds, Message) => ({
    Level,
    TimeCreated: ago(seconds),
    Id: 11708,
    ProviderName: 'MsiInstaller',
    Message,
  });
  win.host.put('logs/Application.json', [
    entry(2, 1, 'second'),
    entry(4, 2, 'mild'),
    entry(1, 3, 'first'),
    entry(2, 9000, 'old'),
  ]);

  const [info, resources, processes, services, logs] = await Promise.all([
    ...['info', 'resources', 'processes', 'services'].map((task) => call(task)),
    call('logs', { source: 'Application', level: 'error', since: '10m' }),
  ]);
  expect(info).toMatchObject({ hostname: 'WIN11', system: 'Windows 11 Pro', uptime_seconds: expect.any(Number) });
  expect(resources).toMatchObject({ memory_bytes: 8_192_000_000, load: 0, disk_available_bytes: 1e10 });
  expect(processes.processes).toMatchObject([
    { pid: 8, cpu_seconds: 3, command: 'KEY=[secret LICENCE]' },
    { pid: 4, command: '' },
  ]);
  expect(services.services).toEqual([{ name: 'Acme', state: 'running', description: 'Acme Server' }]);
  expect(logs.lines).toEqual([
    expect.stringMatching(/Z critical MsiInstaller\[11708\]: first$/),
    expect.stringMatching(/error .*second$/),
  ]);
});

test('registry values keep their type and their text', async () => {
  const key = "HKLM\\SOFTWARE\\Acme's $(exit 3)";
  const values = [
    { name: '', type: 'string', value: '"; exit 3 ’' },
    { name: 'Count', type: 'dword', value: '4294967295' },
    { name: 'One', type: 'binary', value: 'ff' },
  ];
  for (const value of values)
    expect(await call('registry_write', { key, ...value })).toMatchObject({ status: 'SUCCESS' });
  expect(await call('registry_write', { key, name: 'Bad', type: 'dword', value: 'many' })).toMatchObject({
    outcome: expect.stringContaining('not a dword'),
  });
  expect(await call('registry_read', { key })).toEqual({ total: 3, entries: expect.arrayContaining(values) });
  await expect(call('registry_read', { key: 'HKCU:\\Nothing' })).rejects.toThrow(/: There is no key HKCU:\\Nothing\.$/);
});

test("windows, focus and resolution are those of the logged-on user's desktop", async () => {
  await expect(call('windows')).rejects.toThrow('Nobody is logged on');
  // By Remote Desktop, so the console has no user.
  win.host.put('cim/Win32_Process.json', [{ Name: 'explorer.exe', GetOwner: { Domain: 'LAB', User: 'Tester' } }]);
  expect(await call('focus', { window: 'help' })).toMatchObject({
    status: 'SUCCESS',
    outcome: '"Acme Help" has the focus.',
  });
  const [{ windows }, resolution] = await Promise.all([call('windows'), call('resolution')]);
  expect(windows).toMatchObject([
    { title: 'Acme Setup – Welcome', width: 300, focused: false },
    { id: '2', focused: true },
  ]);
  expect(resolution).toEqual({ width: 1280, height: 800 });
  expect(win.host.tasks().at(-1)).toMatchObject({ user: 'LAB\\Tester', logon: 3 });
});
