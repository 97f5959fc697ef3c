// What is known of a Vagrant machine without running its Vagrantfile: Vagrant's own files, and Checkride's notes.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { VagrantSpec } from '../../../domain/providers/specs.js';
import { readIfPresent, readJson, replaceFile, sha256 } from '../../../host/primitives/files.js';
import type { Home } from '../../../host/stores/home.js';
import type { Address } from './output.js';

export interface Login extends Address {
  kind: 'ssh' | 'winrm';
  /** The port inside the guest, when `port` is one that VirtualBox forwards. */
  guestPort?: number;
}

/** `failed` is written before provisioners run, and so also covers a run that was cut short. */
export type Provisioning = 'no' | 'failed' | 'yes' | 'outside';

export interface Notes {
  /** The VM that the notes are about. Absent while its first `up` runs. */
  id?: string;
  /** An `up` or `reload` began and did not succeed, so a VM that runs may lack its folders and networks. */
  unfinished?: boolean;
  provisioned: Provisioning;
  login?: Login;
}

/** The provider's id of the VM, which for VirtualBox is its UUID. */
export function readVmId({ data }: VagrantSpec): string | undefined {
  return readIfPresent(join(data, 'id'))?.toString().trim() || undefined;
}

/** Notes about an earlier VM of the same name do not count. */
export function readNotes(folder: string, spec: VagrantSpec): Notes {
  const id = readVmId(spec);
  const notes = readJson<Notes>(fileIn(folder));
  if (notes && (notes.id === id || notes.id === undefined)) return { ...notes, id };
  // Vagrant writes this mark before it provisions, so it does not tell success from failure.
  return { id, provisioned: id && existsSync(join(spec.data, 'action_provision')) ? 'outside' : 'no' };
}

export function writeNotes(folder: string, notes: Notes): void {
  replaceFile(fileIn(folder), JSON.stringify(notes));
}

export function dropNotes(folder: string): void {
  rmSync(fileIn(folder), { force: true });
}

/** Lets a project that knows the VM only by its VirtualBox name queue for the same lease. */
export function recordOwner(home: Home, uuid: string, machineKey: string): void {
  replaceFile(home.path('vagrant-vms', sha256(uuid)), machineKey);
}

export function ownerOf(home: Home, uuid: string): string | undefined {
  return readIfPresent(home.path('vagrant-vms', sha256(uuid)))?.toString();
}

function fileIn(folder: string): string {
  return join(folder, 'vagrant.json');
}
