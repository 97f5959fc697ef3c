// The recordings are from VBoxManage 7.2.22, with the host's own names replaced. Text written out here stands in for
// failures and states that a host without hardware virtualisation cannot produce.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { VBoxManageError } from '../../dist/machines/providers/virtualbox/failure.js';
import { createVirtualBoxDriver } from '../../dist/machines/providers/virtualbox/driver.js';
import { parseVersion, parseVmInfo, parseVmList } from '../../dist/machines/providers/virtualbox/output.js';
import { parseSettings, snapshotsInSettings } from '../../dist/machines/providers/virtualbox/settings-file.js';
import { vboxManage } from '../../dist/machines/providers/virtualbox/vboxmanage.js';

const recorded = (name) => readFileSync(join(import.meta.dirname, 'virtualbox-recordings', name), 'utf8');
const INFO = recorded('forged-snapshots.txt');
const WARNING = recorded('version-without-driver.txt').replace(/.*\n$/, '');
const ODD_NAME = '-a "q" \\ {b} ä';

describe.each([
  ['as recorded', (text) => text],
  ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['after a warning', (text) => WARNING + text],
])('output %s', (_, vary) => {
  test('info has both quoting rules, and believes no forged line', () => {
    const { values, forwards } = parseVmInfo(vary(INFO));
    expect(Object.fromEntries(values)).toMatchObject({
      name: ODD_NAME,
      VMState: 'poweroff',
      memory: '32',
      description: 'vm "desc"\nVMState="running"',
    });
    expect(forwards).toEqual([
      { name: 'ssh', adapter: 1, protocol: 'tcp', hostAddress: '127.0.0.1', hostPort: 23991, guestPort: 22 },
      { name: 'we"b', adapter: 2, protocol: 'udp', hostAddress: '127.0.0.1', hostPort: 23992, guestPort: 80 },
    ]);
  });

  test('the list has every VM', () => {
    expect(parseVmList(vary(recorded('list-vms.txt'))).map(({ name }) => name)).toEqual([ODD_NAME, '<inaccessible>']);
  });

  test('the version is found', () => {
    expect(parseVersion(vary(recorded('version-without-driver.txt')))).toBe('7.2.22');
  });
});

test('info may have quoted keys, empty values, text after a value, and a raw path that ends in a backslash', () => {
  const lines = ['"sata-0-0"="a.vdi"', 'empty=', 'VideoMode="720,400,0"@0,0 1', 'VMStateFile="C:\\\\s\\"', 'cpus=2'];
  expect(Object.fromEntries(parseVmInfo(lines.join('\n')).values)).toEqual({
    'sata-0-0': 'a.vdi',
    empty: '',
    VideoMode: '720,400,0',
    VMStateFile: 'C:\\\\s\\',
    cpus: '2',
  });
});

test('the settings file lists the real snapshots, where the printed list has a forged one too', () => {
  const real = snapshotsInSettings(parseSettings(recorded('forged-snapshots.vbox'))).map(({ id, name }) => ({
    id,
    name,
  }));
  expect(real.map(({ name }) => name)).toEqual([
    ...['first', '-dash', '--live', 'two\nlines "é" <&>\t '],
    ...['11111111-1111-1111-1111-111111111111', 'first'],
  ]);
  expect(parseVmInfo(INFO).printedSnapshots.filter(({ name }) => name !== 'forged')).toEqual(real);
});

describe('failures', () => {
  const failure = (stderr, stdout = '') => new VBoxManageError('start "db"', { stdout, stderr });

  test('only a refused lock is worth another try, in any language', () => {
    const translated = recorded('lock-refused.txt').replace(/The object .*|Details: code|Context/g, 'Ошибка');
    expect(failure(translated).isPassing).toBe(true);
    expect(failure(recorded('two-children.txt')).isPassing).toBe(false);
    expect(failure(recorded('unknown-vm.txt')).isPassing).toBe(false);
  });

  test.each([
    ['VT-x is being used by another hypervisor (VERR_VMX_IN_VMX_ROOT_MODE).', '', 'KVM holds the processor'],
    ['AMD-V is being used by another hypervisor (VERR_SVM_IN_USE).', '', 'KVM holds the processor'],
    ['VT-x is not available (VERR_VMX_NO_VMX)', '', 'Turn on hardware virtualisation'],
    [
      'Details: code NS_ERROR_FAILURE (0x80004005), component MachineWrap, interface IMachine',
      WARNING,
      'modprobe vboxdrv',
    ],
  ])('"%s" is the fault of the host, and has a fix', (line, stdout, fix) => {
    expect(failure(`VBoxManage: error: ${line}`, stdout)).toMatchObject({
      kind: 'host',
      message: expect.stringContaining(fix),
    });
  });
});

describe('with a stand-in for VBoxManage', () => {
  /** `script` runs in the stand-in's own folder. */
  function standIn(script) {
    const folder = mkdtempSync(join(tmpdir(), 'checkride-vboxmanage-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'info'), INFO);
    writeFileSync(join(folder, 'locked'), recorded('lock-refused.txt'));
    writeFileSync(join(folder, 'VBoxManage'), `#!/bin/sh\ncd "\${0%/*}"\n${script}`, { mode: 0o755 });
    const environment = { PATH: `${folder}:/usr/bin:/bin` };
    const driver = createVirtualBoxDriver(
      { kind: 'virtualbox', uuid: 'id', name: 'db' },
      { name: 'db', folder, environment },
    );
    return { environment, driver, calls: () => readFileSync(join(folder, 'calls'), 'utf8').trim().split('\n') };
  }

  test('an error that comes with exit 0 is an error', async () => {
    const { environment } = standIn('echo "VBoxManage: error: no" >&2');
    await expect(vboxManage(environment, [], { doing: 'do it' })).rejects.toThrow('VirtualBox could not do it: no');
  });

  test.each([
    ['crashes', 'kill -SEGV $$'],
    ['exits without a word', 'exit 1'],
    ['gives only its source line', `echo 'VBoxManage: error: Context: "x" at line 1 of file VBoxManageInfo.cpp' >&2`],
  ])('the state is asked for again when VBoxManage %s', async (_, failure) => {
    const machine = standIn(`echo "$1" >>calls; if [ "$(wc -l <calls)" -lt 3 ]; then ${failure}; else cat info; fi`);
    expect(await machine.driver.power.state()).toBe('off');
    expect(machine.calls()).toEqual(['showvminfo', 'showvminfo', 'showvminfo']);
  });

  test('a change that crashes is not made again, and the error names the signal', async () => {
    const { environment, calls } = standIn('echo "$*" >>calls; kill -SEGV $$');
    await expect(vboxManage(environment, ['controlvm', 'id', 'reset'], { doing: 'do it' })).rejects.toThrow(
      'VBoxManage was ended by SIGSEGV',
    );
    expect(calls()).toEqual(['controlvm id reset']);
  });

  test('a call that hangs is ended', async () => {
    const { environment } = standIn('exec sleep 60');
    await expect(vboxManage(environment, [], { doing: 'do it', timeoutMs: 100 })).rejects.toMatchObject({
      kind: 'unreachable',
      message: expect.stringContaining('did not do it within 0.1 s'),
    });
  });

  test.each([
    ['gurumeditation', 'crashed', ['controlvm id poweroff', 'startvm id --type headless']],
    ['aborted-saved', 'saved', ['startvm id --type headless']],
  ])('a VM in the state %s counts as %s, and starts although its lock is refused once', async (word, state, calls) => {
    const machine = standIn(`
      [ -e state ] || echo ${word} >state
      case $1 in
        showvminfo) exec sed "s/\\"poweroff\\"/\\"$(cat state)\\"/" info ;;
        controlvm) echo poweroff >state ;;
        startvm) if [ -e locked ]; then cat locked >&2; rm locked; exit 1; fi; echo running >state ;;
      esac
      echo "$*" >>calls`);
    expect(await machine.driver.power.state()).toBe(state);
    await machine.driver.power.start();
    expect(machine.calls()).toEqual(calls);
  });
});
