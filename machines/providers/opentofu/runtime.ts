import { findProgram } from '../../../host/primitives/programs.js';
import { NoLoginYet } from '../../shells/no-login.js';
import { createPosixShell } from '../../shells/posix/index.js';
import type { Runtime } from '../provider.js';
import { readAddress } from './address.js';

export const runtime: Runtime = {
  findProgram: (environment) => findProgram('tofu', environment),
  // The doctor looks for it with the settings' stacks.
  examine: () => [],
  bindLogin: ({ shell }, folder) => shell && { ...shell, ...readAddress(folder) },
  createShell(login, { name }) {
    if (!('host' in login) || login.host !== '') return undefined;
    const fix = 'Apply its stack with an "opentofu" step, and check that its "output" names one of the outputs.';
    const exec = (): Promise<never> => Promise.reject(new NoLoginYet(`${name} has no address. ${fix}`));
    return createPosixShell({ exec, disconnect: () => undefined }, name);
  },
};
