import { createPosixShell } from '../../shells/posix/index.js';
import { createPowerShellShell } from '../../shells/powershell/index.js';
import type { Runtime } from '../provider.js';
import { virtualBoxMachines } from './discovery.js';
import { examineVirtualBox } from './doctor.js';
import { createVirtualBoxDriver } from './driver.js';
import { GuestControlTransport } from './guestcontrol.js';
import { listVirtualBoxMachines } from './list.js';
import { kvmFindings } from './preflight.js';
import { findVBoxManage } from './vboxmanage.js';

export const runtime: Runtime = {
  findProgram: findVBoxManage,
  oldestVersion: () => '7.0',
  preflight: kvmFindings,
  examine: examineVirtualBox,
  discover: virtualBoxMachines,
  list: listVirtualBoxMachines,
  createDriver: (spec, context) => (spec.kind === 'virtualbox' ? createVirtualBoxDriver(spec, context) : undefined),
  createShell(spec, context) {
    if (spec.kind !== 'guestcontrol') return undefined;
    const { name: machine, environment } = context;
    const [user, password] = [context.reveal(spec.user), context.reveal(spec.password)];
    const additions = new GuestControlTransport({ ...spec, machine, environment, user, password });
    return spec.os
      ? createPowerShellShell(additions, { machine, password, isDuplex: false })
      : createPosixShell(additions, machine);
  },
  rawCalls: {
    program: 'vboxmanage',
    isAimedAt: ({ aliases }, { args, candidates = args }) =>
      candidates.some((word) => aliases.includes(word.toLowerCase().replace(/^--\w+=|^\{|\}$/g, ''))),
  },
};
