import { kvm } from './kvm.js';
import { opentofu } from './opentofu.js';
import { packer } from './packer.js';
import { vagrant } from './vagrant.js';

export { locateMachine } from './locate.js';

export const HOST_TOOL_PERFORMERS = { vagrant, packer, opentofu, kvm };
