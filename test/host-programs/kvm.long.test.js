// No real module is touched: PATH is one folder, which has stand-ins for lsmod, modprobe and sudo, written from their
// manual pages, and links to the few programs that a host command needs.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { findProgram } from '../../dist/host/primitives/programs.js';
import { Project } from '../support/project.js';
import { linesOf, toolsOf } from './support.js';

const NEEDED = ['sh', 'setsid', 'sync', 'mkdir', 'mv', 'rm', 'head', 'tail', 'cat', 'sleep'];
const STAND_INS = {
  lsmod: 'echo "Module                  Size  Used by"; cat "$KERNEL/modules"',
  modprobe: `echo "$*" >>"$KERNEL/calls"
if [ -e "$KERNEL/refuse" ]; then echo "modprobe: FATAL: Module kvm_amd is in use." >&2; exit 1; fi
if [ "$1" = --remove ]; then echo "kvmgt_like 1 0" >"$KERNEL/modules"; fi`,
  sudo: 'shift; exec "$@"',
};
const loaded = (users) => `kvm_amd               155648  ${users}\nkvm                  1146880  1 kvm_amd\n`;

const fixture = {};
const call = toolsOf(fixture);
const calls = () => linesOf(fixture.project.folder, 'calls');

beforeAll(() => {
  const project = (fixture.project = new Project());
  const bin = join(project.folder, 'bin');
  mkdirSync(bin);
  for (const name of NEEDED) symlinkSync(findProgram(name, process.env), join(bin, name));
  for (const [name, body] of Object.entries(STAND_INS))
    writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  Object.assign(project.env, { PATH: bin, KERNEL: project.folder });
});
beforeEach(() => {
  fixture.project.write('checkride.yaml', { kvm: { allow_unload: true } });
  fixture.project.write('modules', loaded(0));
  fixture.project.write('calls', '');
});
afterAll(() => fixture.project.dispose());

test('it is off until the settings allow it', async () => {
  fixture.project.write('checkride.yaml', { version: 1 });
  for (const tool of ['kvm_unload', 'kvm_reload']) await expect(call(tool)).rejects.toThrow('allow_unload: true');
  await expect(fixture.project.start({ steps: [{ kvm: 'unload' }] })).rejects.toThrow('switched off');
  expect(calls()).toEqual([]);
});

test('a reload brings back exactly what was unloaded, and each is done once', async () => {
  expect(await call('kvm_unload')).toMatchObject({ status: 'SUCCESS', modules: ['kvm_amd', 'kvm'] });
  expect((await call('kvm_unload')).outcome).toBe('KVM is not loaded.');
  expect((await call('kvm_reload')).status).toBe('SUCCESS');
  expect(await call('kvm_reload')).toMatchObject({ modules: [] });
  expect(calls()).toEqual(['--remove kvm_amd kvm', '--all kvm kvm_amd']);
});

test('KVM that is in use is left alone, and a refusal of modprobe is a failure', async () => {
  fixture.project.write('modules', loaded(3));
  expect(await call('kvm_unload')).toMatchObject({
    status: 'FAILED',
    outcome: expect.stringContaining('kvm_amd is in use'),
  });
  expect(calls()).toEqual([]);
  fixture.project.write('modules', loaded(0));
  fixture.project.write('refuse', '');
  expect(await call('kvm_unload')).toMatchObject({ status: 'FAILED', outcome: expect.stringContaining('FATAL') });
});
