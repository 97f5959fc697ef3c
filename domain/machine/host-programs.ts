// Host tools as a job holds them: every path absolute. Values may be templates that name secrets.

/** Stands for the UUID of a VM that Vagrant has yet to make. */
export const NO_VM = '00000000-0000-0000-0000-000000000000';

export interface VagrantSpec {
  /** The folder of the Vagrantfile. */
  dir: string;
  /** The machine's name in the Vagrantfile. */
  name: string;
  provider: string;
  /** Where Vagrant keeps this machine's id and its other marks. */
  data: string;
  env?: Record<string, string>;
  communicator?: 'ssh' | 'winrm';
  /** A mechanic's step defines it, and the settings do not. */
  unlisted?: boolean;
}

/** Logs in with what Vagrant last said. The rest is for WinRM, and is what `winrm-config` leaves out. */
export interface VagrantShellSpec {
  kind: 'vagrant';
  os?: 'windows';
  auth: 'ntlm' | 'basic';
  fingerprint?: string;
  allowUnencrypted?: boolean;
}

/** A container is both a driver and a shell. */
export interface PodmanSpec {
  kind: 'podman';
  os?: undefined;
  container: string;
  /** With an image, a start makes the container if there is none. */
  image?: string;
  options?: string[];
  command?: string[];
}

/** A machine whose address is an output of a stack. */
export interface StackMember {
  stack: string;
  output: string;
}

export interface HostCode {
  /** The folder that the program runs in. */
  dir: string;
  vars: Record<string, string>;
  var_files: string[];
  /** The variables that a step may set. */
  inputs: string[];
  env?: Record<string, string>;
}

export interface BuildSpec extends HostCode {
  template: string;
  force?: boolean;
}

export interface StackSpec extends HostCode {
  /** A hash of its folder. */
  key: string;
  disposable: boolean;
  protected: boolean;
}

/** The entries of the settings that a job may run. */
export interface HostToolSite {
  packer: Record<string, BuildSpec>;
  opentofu: Record<string, StackSpec>;
  kvm?: boolean;
}
