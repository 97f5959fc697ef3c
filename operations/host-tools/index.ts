import type { Operation } from '../operation.js';
import { BUILD_TOOLS } from './build.js';
import { CI_HOST_TOOLS } from './ci-host.js';
import { KVM_TOOLS } from './kvm.js';
import { ciPipelineStatus } from './pipelines/index.js';
import { PODMAN_TOOLS } from './podman.js';
import { VAGRANT_TOOLS } from './vagrant.js';

export const HOST_TOOLS: Operation[] = [
  ...VAGRANT_TOOLS,
  ...BUILD_TOOLS,
  ...PODMAN_TOOLS,
  ...CI_HOST_TOOLS,
  ciPipelineStatus,
  ...KVM_TOOLS,
];
