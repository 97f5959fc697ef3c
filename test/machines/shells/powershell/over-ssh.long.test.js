// Real OpenSSH in front of the stand-in for Windows.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createShell } from '../../../../dist/machines/shells/index.js';
import { startSshd } from '../../../support/sshd.js';
import { startWindowsHost } from '../../../windows-host/index.js';
import { shellContract } from '../../shell-contract.js';
import { POWERSHELL_DIALECT } from './dialect.js';

let host, sshd;

beforeAll(async () => {
  host = await startWindowsHost();
  sshd = await startSshd(host.environment);
});
afterAll(async () => {
  await sshd.stop();
  await host.stop();
});

const context = () => ({ name: 'win', folder: host.root, environment: {}, reveal: (text) => text });

shellContract(
  () => createShell({ kind: 'ssh', os: 'windows', host: '127.0.0.1', ...sshd.ssh }, context()),
  POWERSHELL_DIALECT,
);

test('with only a key, tasks log on with no password', () => {
  expect(new Set(host.tasks().map(({ logon }) => logon))).toEqual(new Set([2]));
});
