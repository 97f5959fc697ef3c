import { describe, expect, test } from 'vitest';
import { readStep } from '../../dist/domain/plan/step-syntax.js';
import { checkAgainst } from '../../dist/domain/schema/problems.js';
import { settingsSchema } from '../../dist/operations/settings.js';
import { forwardFor } from '../../dist/machines/providers/vagrant/forwards.js';
import { isLockedOut, parseAddress, parseRows, parseState } from '../../dist/machines/providers/vagrant/output.js';

describe.each(['\n', '\r\n'])("Vagrant's output with %j line ends", (end) => {
  test('rows have three fields and then any number, and a backslash stays one', () => {
    const output = [
      'A plugin says hello, twice, here',
      '1700000000,db,metadata,provider,virtualbox',
      '1700000000,db,state,poweroff',
      '1700000000,web,state,running',
      '1700000000,,ui,info,In C:\\new%!(VAGRANT_COMMA) all is well',
    ].join(end);
    expect(parseState(output, 'web')).toBe('running');
    expect(parseRows(output).map(({ data }) => data)).toEqual([
      ['provider', 'virtualbox'],
      ['poweroff'],
      ['running'],
      ['info', 'In C:\\new, all is well'],
    ]);
  });

  test('key paths lose one pair of quotes, and a password keeps all of its own', () => {
    const head = ['  Port 1', 'Host web', '  HostName 127.0.0.1', '  User vagrant', '  UserKnownHostsFile /dev/null'];
    const keys = ['  Port 2201', '  IdentityFile "C:/My Boxes/new key"', '  IdentityFile /home/a/key', ''];
    expect(parseAddress([...head, ...keys].join(end), 'web')).toEqual({
      ...{ host: '127.0.0.1', port: 2201, user: 'vagrant' },
      keys: ['C:/My Boxes/new key', '/home/a/key'],
    });
    const winrm = ['  Password "a b" ', '  Port 2202', '  RDPPort 3389', '  RDPPassword other'];
    expect(parseAddress([...head, ...winrm].join(end), 'web')).toMatchObject({ password: '"a b" ', port: 2202 });
    expect(parseAddress(head.join(end), 'web')).toBeUndefined();
  });
});

test("a provisioner that prints Vagrant's lock message is not run again for it", () => {
  const message = "An action 'provision' was attempted on the machine 'web',\nbut another process…";
  expect([isLockedOut('', message), isLockedOut('==> web: Running provisioner: shell...', message)]).toEqual([
    true,
    false,
  ]);
});

test('a loopback port is used only if it leads to the VM, and never if it is the WinRM of a Windows host', () => {
  const forward = (hostPort, guestPort) => ({ protocol: 'tcp', hostPort, guestPort });
  const login = { host: '127.0.0.1', port: 5985 };
  const both = [forward(5985, 5985), forward(55985, 5985)];
  expect(forwardFor(login, both, 'win', 'linux').hostPort).toBe(5985);
  expect(forwardFor(login, both, 'win', 'win32').hostPort).toBe(55985);
  expect(() => forwardFor(login, both.slice(0, 1), 'win', 'win32')).toThrow('does not lead to its VM');
  expect(() => forwardFor(login, [forward(2222, 22)], 'win', 'linux')).toThrow('does not lead to its VM');
  expect(forwardFor({ ...login, port: 2222, guestPort: 22 }, [forward(2200, 22)], 'web').hostPort).toBe(2200);
});

test.each([
  [{ vagrant: {}, ssh: { port: 22, user: 'a' } }, 'has both vagrant and ssh'],
  [{ vagrant: { name: '/.*/' } }, 'is not a name'],
  [{ podman: { container: 'a', options: ['--privileged'] } }, 'need an "image"'],
  [{ opentofu: { stack: 'cloud', output: 'a' } }, 'needs "ssh" or "winrm"'],
  [{ opentofu: { stack: 'cloud', output: 'a' }, ssh: { host: 'a', user: 'a' } }, 'Remove "host"'],
  [{ opentofu: { stack: 'clod', output: 'a' }, winrm: { user: 'a', password: 'b' } }, 'Did you mean "cloud"?'],
  [{ winrm: { user: 'a', password: 'b' } }, 'never guessed'],
])('the machine %j is refused', (entry, message) => {
  const { problems } = checkAgainst(settingsSchema, { machines: { a: entry }, opentofu: { cloud: '.' } }, 'settings');
  expect(problems).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test.each([
  [{ vagrant: 'ssh' }, 'provision'],
  [{ vagrant: 'up', with: 'app' }, 'goes only with "provision"'],
  [{ vagrant: 'provision', with: 'a,b' }, 'as a list'],
  [{ opentofu: 'apply', stack: 'cloud', save: 'ip' }, 'go together'],
  [{ packer: '../evil.pkr.hcl' }, 'not a valid name'],
])('the step %j is refused', (step, message) => {
  expect(readStep(step).problems).toMatchObject([{ message: expect.stringContaining(message) }]);
});
