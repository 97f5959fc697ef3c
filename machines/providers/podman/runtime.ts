import type { Runtime } from '../provider.js';
import { createPodmanDriver } from './driver.js';
import { findPodman } from './program.js';
import { createPodmanShell } from './shell.js';

export const runtime: Runtime = {
  findProgram: findPodman,
  createDriver: (spec, context) => (spec.kind === 'podman' ? createPodmanDriver(spec, context) : undefined),
  createShell: (spec, context) => (spec.kind === 'podman' ? createPodmanShell(spec, context) : undefined),
};
