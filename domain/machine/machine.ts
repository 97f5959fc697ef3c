// A machine as a job holds it: every name looked up and every path absolute.
import type { LayoutName } from '../screen/layouts.js';
import type { PodmanSpec, StackMember, VagrantShellSpec, VagrantSpec } from './host-programs.js';

/** The parts of the caller's environment that decide which tools and VMs are meant. The worker's own may be stale. */
export const HOST_VARIABLES = [
  'PATH',
  'SSH_AUTH_SOCK',
  'VBOX_USER_HOME',
  'VBOX_IPC_SOCKETID',
  'CHECKRIDE_VBOX_PYTHON',
  'CHECKRIDE_QEMU_ACCEL',
  'CHECKRIDE_QEMU_SOCKETS',
  'CONTAINERS_CONF',
  'CONTAINERS_STORAGE_CONF',
  'CONTAINER_HOST',
  'CONTAINER_CONNECTION',
] as const;

export type HostEnvironment = Partial<Record<(typeof HOST_VARIABLES)[number], string>>;

export interface VirtualBoxSpec {
  kind: 'virtualbox';
  /** For a VM that a job makes, its name stands here: it has a new UUID each time, and none before the first. */
  uuid: string;
  name: string;
}

export interface PortForward {
  /** On loopback. */
  host: number;
  guest: number;
}

export interface SharedFolder {
  name: string;
  path: string;
  read_only?: boolean;
}

/** What can be changed in a machine that exists. */
export interface Equipment {
  /** In MiB. */
  memory?: number;
  cpus?: number;
  forwards?: PortForward[];
  shared_folders?: SharedFolder[];
  /** Private networks between VMs, by name. */
  networks?: string[];
  /** The host's interfaces. */
  bridges?: string[];
}

/** Its lists add to the machine's, and replace an item of the same host port or name. */
export interface EquipmentChange extends Equipment {
  remove?: { forwards?: number[]; shared_folders?: string[]; networks?: string[]; bridges?: string[] };
}

export type Firmware = 'bios' | 'uefi';

export interface QemuSpec extends Equipment {
  kind: 'qemu';
  /** The base image. It is never written: the machine runs on an overlay. Absent for a machine that a job makes. */
  disk?: string;
  firmware?: Firmware;
  tpm?: boolean;
  /** Private networks of one name are the same only within a project. */
  project?: string;
  /** In MiB. */
  memory: number;
  cpus: number;
  /** `auto` probes the host's accelerator, and falls back to software emulation. */
  accel: 'auto' | 'kvm' | 'hvf' | 'whpx' | 'tcg';
  audio?: boolean;
  /** `isolated` keeps the guest from reaching the host or the internet; forwards still work. */
  network: 'nat' | 'isolated';
  forwards: PortForward[];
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
  /** The machine is a clone that each job gets afresh. */
  ephemeral?: { source: MachineSpec; snapshot?: string; keep_on_failure?: boolean };
  /** It has no entry in the settings, so the job that makes it also puts it on the project's list. */
  listed?: boolean;
  /** What the job's `create` steps make it from, by the names that they use. */
  sources?: { machines: Record<string, MachineSpec>; images: Record<string, GoldenImage> };
}

export interface GoldenImage {
  url: string;
  sha256: string;
  format: 'disk' | 'ova' | 'iso';
}

/** `absent` is a machine that has yet to be made, or has been deleted. */
export type PowerState = 'running' | 'paused' | 'saved' | 'off' | 'changing' | 'crashed' | 'inaccessible' | 'absent';

export interface Snapshot {
  /** Unique, which a name need not be. */
  id: string;
  name: string;
}

export interface SnapshotNode extends Snapshot {
  /** The id of the snapshot that the machine descended from when this one was taken. */
  parent: string | null;
  /** The machine's present state descends from it. */
  current: boolean;
}

/** An optical drive, counted from 1, and the host file in it. */
export interface Drive {
  drive: number;
  file: string | null;
}

export interface MachineReport {
  /** `unknown` for a machine that has only a shell. */
  state: PowerState | 'unknown';
  snapshots: (Snapshot & Partial<SnapshotNode>)[];
  media?: Drive[];
  /** The guest's own IP addresses, where it tells them. */
  addresses?: string[];
  details: Record<string, string | number | boolean>;
}
