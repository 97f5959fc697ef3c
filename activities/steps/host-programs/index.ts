import { kvm } from './kvm.js';
import { opentofu } from './opentofu.js';
import { packer } from './packer.js';
import { vagrant } from './vagrant.js';
import { vagrantfile } from './vagrantfile.js';

export const HOST_PROGRAM_PERFORMERS = { vagrant, vagrantfile, packer, opentofu, kvm };
