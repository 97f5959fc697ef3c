// A machine as a job holds it: every name looked up and every path absolute.
import type { PodmanSpec, StackMember, VagrantShellSpec, VagrantSpec } from './host-tools/specs.js';
import type { LayoutName } from './screen/layouts.js';

/** The parts of the caller's environment that decide which tools and VMs are meant. The worker's own may be stale. */
export const HOST_VARIABLES = [
  'PATH',
  'SSH_AUTH_SOCK',
  'VBOX_USER_HOME',
  'VBOX_IPC_SOCKETID',
  'CHECKRIDE_VBOX_PYTHON',
  'CHECKRIDE_QEMU_ACCEL',
  'CONTAINERS_CONF',
  'CONTAINERS_STORAGE_CONF',
  'CONTAINER_HOST',
  'CONTAINER_CONNECTION',
] as const;

export type HostEnvironment = Partial<Record<(typeof HOST_VARIABLES)[number], string>>;

export interface VirtualBoxSpec {
  kind: 'virtualbox';
  uuid: string;
  name: string;
}

export interface QemuSpec {
  kind: 'qemu';
  /** The base image. It is never written: the machine runs on an overlay. */
  disk: string;
  /** In MiB. */
  memory: number;
  cpus: number;
  /** `auto` probes the host's accelerator, and falls back to software emulation. */
  accel: 'auto' | 'kvm' | 'hvf' | 'whpx' | 'tcg';
  /** `isolated` keeps the guest from reaching the host or the internet; forwards still work. */
  network: 'nat' | 'isolated';
  /** Loopback ports of the host that lead to ports of the guest. */
  forwards: { host: number; guest: number }[];
}

export type DriverSpec = VirtualBoxSpec | QemuSpec | PodmanSpec;

export interface SshSpec {
  kind: 'ssh';
  /** Absent for anything with a POSIX shell. */
  os?: 'windows';
  host: string;
  /** Absent when the driver forwards SSH on a port of its own choice. */
  port?: number;
  user: string;
  key?: string;
  /** These two are templates that name secrets, never the secrets themselves. */
  password?: string;
  passphrase?: string;
}

export interface WinRmSpec {
  kind: 'winrm';
  os: 'windows';
  host: string;
  port: number;
  user: string;
  /** A template that names a secret. */
  password: string;
  auth: 'ntlm' | 'basic';
  /** Present for HTTPS. `ca` is PEM text. */
  tls?: { ca?: string; fingerprint?: string };
  allowUnencrypted?: boolean;
}

export interface GuestControlSpec {
  kind: 'guestcontrol';
  os?: 'windows';
  /** The VirtualBox VM. */
  uuid: string;
  user: string;
  /** A template that names a secret. */
  password: string;
}

export type ShellSpec = SshSpec | WinRmSpec | GuestControlSpec | VagrantShellSpec | PodmanSpec;

export type AgentAccess = 'full' | 'read' | 'off';

export interface MachineSpec {
  name: string;
  /** A hash of the machine's real identity, the same under every alias. It names its lease and its folder. */
  key: string;
  driver?: DriverSpec;
  shell?: ShellSpec;
  /** With either of these, its VM or its address is known only once the tool has made it. */
  vagrant?: VagrantSpec;
  opentofu?: StackMember;
  /** The guest's keyboard layout; by default `us`. */
  keyboard?: LayoutName;
  disposable: boolean;
  protected: boolean;
  agents: AgentAccess;
}

export type PowerState = 'running' | 'paused' | 'saved' | 'off' | 'changing' | 'crashed' | 'inaccessible';

export interface Snapshot {
  /** Unique, which a name need not be. */
  id: string;
  name: string;
}

export interface MachineReport {
  /** `unknown` for a machine that has only a shell. */
  state: PowerState | 'unknown';
  snapshots: Snapshot[];
  details: Record<string, string | number | boolean>;
}
