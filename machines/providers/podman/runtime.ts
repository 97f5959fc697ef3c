import { findHostTool } from '../../../host/primitives/programs.js';
import type { Runtime } from '../provider.js';
import { createPodmanDriver } from './driver.js';
import { createPodmanShell } from './shell.js';

export const runtime: Runtime = {
  findProgram: (environment) => findHostTool('podman', environment),
  createDriver: (spec, context) => (spec.kind === 'podman' ? createPodmanDriver(spec, context) : undefined),
  createShell: (spec, context) => (spec.kind === 'podman' ? createPodmanShell(spec, context) : undefined),
};
