// The contract on a real Windows machine, which the environment names. It leaves no file there, and never reboots it.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { shellContract } from '../../shell-contract.js';
import { POWERSHELL_DIALECT } from './dialect.js';
import { run, shellOver } from './fixture.js';

const setting = (name) => process.env[`CHECKRIDE_WINDOWS_${name}`];
const tls = setting('FINGERPRINT') && { fingerprint: setting('FINGERPRINT') };
const port = Number(setting('PORT') ?? (tls ? 5986 : 5985));
const open = () =>
  shellOver({ host: setting('HOST'), port, user: setting('USER'), password: setting('PASSWORD'), auth: 'ntlm', tls });
const shell = open();

// The contract works in the home folder, under these names.
const LITTER = "'once', 'alive', 'new folder'";
let wasClear = false;

beforeAll(async () => {
  const { stdout } = await run(shell, `Get-Item ${LITTER} -ErrorAction SilentlyContinue | ForEach-Object FullName`);
  if (stdout.trim() !== '') throw new Error(`Move these out of the way first:\n${stdout}`);
  wasClear = true;
});
afterAll(async () => {
  if (wasClear) await run(shell, `Remove-Item ${LITTER} -Recurse -ErrorAction SilentlyContinue`);
  shell.disconnect();
});

shellContract(open, POWERSHELL_DIALECT);

// What the stand-in cannot show.
test('the default shell is Windows PowerShell 5.1, and it writes UTF-8', async () => {
  expect((await run(shell, '"$($PSVersionTable.PSVersion) é😀"')).stdout).toMatch(/^5\.1\.[\d.]+ é😀\r\n$/);
});

test('the real msiexec is waited for', async () => {
  expect(await run(shell, 'msiexec /i C:\\no-such-package.msi /qn DIR="a b"')).toMatchObject({ code: 1619 });
});

test('a batch file keeps a value as data, and its 32-bit exit code', async () => {
  const script = ['echo ', { variable: 'V' }, '!\nexit /b 3221225'];
  const result = await run(shell, script, { interpreter: 'cmd', env: { V: 'é & %PATH% !x! ^' } });
  expect(result).toMatchObject({ code: 3221225, stdout: 'é & %PATH% !x! ^!\r\n' });
});
