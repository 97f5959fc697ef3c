import { expect, test } from 'vitest';
import { kvmFinding } from '../../dist/machines/providers/virtualbox/preflight.js';

test.each([
  ['is not loaded', { users: undefined }, undefined],
  ['is idle and has not taken the processor', { takesAtLoad: false }, undefined],
  ['took the processor as it loaded', {}, 'modprobe -r'],
  ['is idle, and VirtualBox can ask it', { kernel: '6.17.0-35-generic', virtualBox: '7.2.10' }, undefined],
  ['is idle, but the kernel is too old to be asked', { virtualBox: '7.2.10' }, 'modprobe -r'],
  ['runs a VM', { users: 2, kernel: '7.0.1', virtualBox: '7.2.10' }, "Stop KVM's VMs"],
])('when KVM %s', (_, facts, fix) => {
  const findings = kvmFinding({ users: 0, takesAtLoad: true, kernel: '6.12.9', virtualBox: '7.1.4', ...facts });
  expect(findings).toEqual(fix ? [{ text: expect.stringContaining(fix) }] : []);
});
