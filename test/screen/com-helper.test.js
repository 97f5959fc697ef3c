// The Windows host's helper, in real PowerShell, against a stand-in for VirtualBox's COM objects.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { findPowerShell, QUIET } from '../windows-host/powershell.js';

const HELPER = join(import.meta.dirname, '../../dist/machines/providers/virtualbox/helpers/session.ps1');

it('answers each call, reports a failure and goes on, and unlocks when its input ends', async () => {
  const requests = [
    ['keys', [30, 158]],
    ['screenshot', 0],
    ['screenshot', 1],
    ['point', 0, 11, 21, -1, 2],
    ['queue'],
    ['absolute'],
    ['boot'],
    ['asleep', 0],
    ['asleep', 1],
  ];
  const { stdout, stderr } = await execa(
    findPowerShell(),
    ['-NoProfile', '-File', join(import.meta.dirname, 'com-stand-in.ps1'), HELPER],
    {
      env: { ...QUIET, HOME: tmpdir() },
      input: requests.map(([call, ...args]) => `${JSON.stringify({ call, args })}\n`).join(''),
    },
  );
  expect(stdout.split('\n').map((line) => JSON.parse(line))).toEqual([
    ...[{ ready: '7.2.0' }, { value: 2 }, { value: 'AQID' }, {}, {}],
    ...[{ error: expect.stringContaining('no item ps2k') }, { value: true }, { value: '42 3' }],
    ...[{ value: false }, { value: true }],
  ]);
  expect(stderr.split('\n')).toEqual([
    'lock the-vm 1',
    'keys 30 158',
    'mouse 111 21 -1 0 2',
    'register 0 rip',
    'unlock',
    'lock the-vm 1',
    'unlock',
  ]);
});
