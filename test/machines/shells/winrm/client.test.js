import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { FAULTS, powerShellCommandLine, RemoteProcess, Session } from '../../../../dist/machines/shells/winrm/index.js';
import { runCommand } from './run-command.js';
import { unusedPort } from '../../../support/ports.js';
import { makeCertificate, startPywinrm, startWindowsHost } from '../../../windows-host/index.js';

const signal = new AbortController().signal;
let host;

beforeAll(async () => {
  host = await startWindowsHost();
});
afterAll(() => host.stop());
beforeEach(() => host.requests());

// The stand-in gives a command line to sh, which starts sooner than PowerShell where only the protocol is at stake.
const run = (line, options) => runCommand(new Session(host.endpoint), line, options);
const sent = async (action) => (await host.requests()).filter((request) => request.action === action);

async function anotherHost(options) {
  const other = await startWindowsHost(options);
  onTestFinished(() => other.stop());
  return other;
}

describe('the stand-in', () => {
  test('serves pywinrm, sealed, through a timeout fault', async () => {
    const pywinrm = startPywinrm(host.endpoint);
    onTestFinished(() => pywinrm.stop());
    expect(await pywinrm.run('"hi"; Start-Sleep 1.5; "é"; exit ($LASTEXITCODE = 3010)')).toEqual({
      stdout: 'hi\né\n',
      exitCode: 3010,
    });
  });

  test('shadows every way to reboot the real machine', async () => {
    const script =
      "(Get-Command Restart-Computer, Stop-Computer).CommandType -join ','; 'shutdown', 'reboot' | % { (Get-Command $_).Source }";
    const { stdout } = await run(powerShellCommandLine(script));
    expect(stdout).toBe(`Function,Function\n${host.root}/bin/shutdown\n${host.root}/bin/reboot\n`);
  });
});

describe('a command', () => {
  test('gives its output, readable errors and a 32-bit code, and leaves no shell', async () => {
    const result = await run(
      powerShellCommandLine('"こんにちは"; Write-Error "bad_x000A_ 😀"; exit ($LASTEXITCODE = -2147024894)'),
    );
    expect(result).toMatchObject({ stdout: 'こんにちは\n', exitCode: -2147024894 });
    expect(result.stderr).toContain('bad_x000A_ 😀');
    expect(result.stderr).not.toMatch(/CLIXML|<S /);
    expect(await host.openShells()).toBe(0);
  });

  test('takes input larger than an envelope, byte for byte', async () => {
    const input = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 251));
    expect((await run('base64 -w0', { input })).stdout).toBe(input.toString('base64'));
  });

  test('outlasts the operation timeout', async () => {
    const result = await runCommand(
      new Session({ ...host.endpoint, operationTimeoutMs: 400 }),
      'sh -c "sleep 1; echo late"',
    );
    expect(result.stdout).toBe('late\n');
  });

  test('may have a character split across replies', async () => {
    await host.mishaps(...[1, 2, 1].map((bytes) => ({ on: 'Receive', bytes })));
    expect((await run('printf 😀é')).stdout).toBe('😀é');
    expect(await sent('Receive')).toHaveLength(5);
  });

  test('may fail only in the last reply', async () => {
    expect(await run('sh -c "echo fine; exit 7"')).toEqual({ stdout: 'fine\n', stderr: '', exitCode: 7 });
  });

  test('is refused before anything is sent when its line is too long', async () => {
    await expect(run('x'.repeat(8192))).rejects.toThrow('limited to 8191');
    expect(await host.requests()).toEqual([]);
  });
});

describe('a broken connection', () => {
  test('between requests is replaced', async () => {
    const process = await RemoteProcess.start(new Session(host.endpoint), 'cat', signal);
    onTestFinished(() => process.close());
    await process.send(Buffer.from('kept'), { end: false }, signal);
    await host.dropConnections();
    expect(`${(await process.receive(signal)).stdout}`).toBe('kept');
  });

  test('under a Receive loses no output: the same message is sent again', async () => {
    await host.mishaps({ on: 'Receive', loseReply: true });
    expect((await run('echo once')).stdout).toBe('once\n');
    const [first, second, third] = (await sent('Receive')).map(({ id }) => id);
    expect(second).toBe(first);
    expect(third).not.toBe(first);
  });

  test.each([
    ['Command', { loseReply: true }, 'lost'],
    ['Command', { status: 400 }, 'no-answer'],
    ['Send', { loseReply: true }, 'lost'],
  ])('never has a %s sent again (%o)', async (on, mishap, reason) => {
    await host.mishaps({ on, ...mishap });
    await expect(run('cat', { input: Buffer.from('x') })).rejects.toMatchObject({ reason });
    expect(await sent(on)).toHaveLength(1);
    expect(await host.openShells()).toBe(0);
  });

  test('whose context the host forgot is signed in again', async () => {
    await host.mishaps({ on: 'Send', status: 400 });
    expect((await run('cat', { input: Buffer.from('x') })).stdout).toBe('x');
  });

  test('is what an unsealed reply counts as', async () => {
    await host.mishaps({ on: 'Receive', unsealed: true });
    await expect(run('echo forged')).rejects.toThrow('not sealed');
  });
});

describe('a fault', () => {
  test.each([
    ['a quota gets a new shell', { on: 'Command', fault: FAULTS.operationQuota }],
    ['a registry error gets a new shell', { on: 'Create', fault: FAULTS.registry }],
    ['a Send that timed out is not repeated', { on: 'Send', fault: FAULTS.timedOut, takesEffect: true }],
    ['a busy Send is repeated', { on: 'Send', fault: FAULTS.busy }],
    ['an aborted Signal is ignored', { on: 'Signal', fault: FAULTS.aborted }],
    ['a shell that is gone at Delete is ignored', { on: 'Delete', fault: FAULTS.noSuchShell, takesEffect: true }],
  ])('%s', async (_, mishap) => {
    await host.mishaps(mishap);
    expect(await run('cat', { input: Buffer.from('once') })).toMatchObject({ stdout: 'once', exitCode: 0 });
    expect(await host.openShells()).toBe(0);
  });

  test('of any other kind is reported by number', async () => {
    await host.mishaps({ on: 'Create', fault: 2150858817 });
    await expect(run('true')).rejects.toMatchObject({ reason: 'fault', code: 2150858817 });
  });
});

describe('signing in', () => {
  const outcome = (endpoint) =>
    runCommand(new Session(endpoint), 'echo in').then(
      ({ stdout }) => stdout.trim(),
      ({ reason }) => reason,
    );

  test('with NTLM', async () => {
    expect(await outcome({ ...host.endpoint, user: 'STANDIN\\Admin' })).toBe('in');
    expect(await outcome({ ...host.endpoint, password: 'wrong' })).toBe('credentials');
    expect(await outcome({ ...host.endpoint, auth: 'basic', allowUnencrypted: true })).toBe('method');
    expect(await outcome({ ...host.endpoint, port: await unusedPort() })).toBe('no-answer');
    expect(await outcome({ ...host.endpoint, tls: {} })).toBe('protocol');
  });

  test('with Basic, over HTTP only when allowed', async () => {
    const { endpoint, requests } = await anotherHost({ schemes: ['Basic'], allowUnencrypted: true });
    expect(await outcome(endpoint)).toBe('method');
    expect(await outcome({ ...endpoint, auth: 'basic' })).toBe('method');
    expect(await requests()).toEqual([]);
    expect(await outcome({ ...endpoint, auth: 'basic', allowUnencrypted: true })).toBe('in');
    expect(await outcome({ ...endpoint, auth: 'basic', allowUnencrypted: true, password: 'wrong' })).toBe(
      'credentials',
    );
  });

  test.each(['sha256', 'sha384'])('over HTTPS, with a certificate signed with %s', async (hash) => {
    const tls = makeCertificate(host.root, hash, hash);
    const { endpoint } = await anotherHost({ tls, schemes: ['Negotiate', 'Basic'] });
    const ca = readFileSync(tls.certificate, 'utf8');
    expect(await outcome({ ...endpoint, tls: { ca } })).toBe('in');
    expect(await outcome({ ...endpoint, tls: { ca }, auth: 'basic' })).toBe('in');
    expect(await outcome({ ...endpoint, tls: { fingerprint: new X509Certificate(ca).fingerprint256 } })).toBe('in');
    expect(await outcome({ ...endpoint, tls: {} })).toBe('certificate');
    expect(await outcome({ ...endpoint, tls: { ca, fingerprint: '00'.repeat(32) } })).toBe('certificate');
  });

  test('over HTTPS is bound to the certificate, so a relay fails', async () => {
    const tls = { ...makeCertificate(host.root, 'relay'), boundTo: makeCertificate(host.root, 'real').certificate };
    const { endpoint } = await anotherHost({ tls });
    expect(await outcome({ ...endpoint, tls: { ca: readFileSync(tls.certificate, 'utf8') } })).toBe('credentials');
  });
});
