// A driver is a set of small roles, and has those that its hypervisor can play.
import type { HostEnvironment, MachineReport, PowerState, Snapshot } from '../domain/machine.js';

/** Each call looks before it acts, so repeating one is safe. */
export interface Power {
  state(): Promise<PowerState>;
  /** Returns when the machine runs, whether it was off, saved, paused or crashed. */
  start(): Promise<void>;
  /** Presses the power button and returns at once. The guest may ignore it. */
  pressPowerButton(): Promise<void>;
  /** Returns when the machine is off and can be started or changed again. */
  cutPower(): Promise<void>;
}

export interface Snapshots {
  list(): Promise<Snapshot[]>;
  /** Includes the memory of a running machine. A name may be taken twice. */
  take(name: string): Promise<Snapshot>;
  /** From any state. The machine runs afterwards if the snapshot has memory, and is off otherwise. */
  restore(id: string): Promise<void>;
  /** Removing one that is already gone succeeds. */
  remove(id: string): Promise<void>;
}

export interface Driver {
  power: Power;
  snapshots: Snapshots;
  /** Facts for a person: memory, processors, forwarded ports, the hypervisor's own word for the state. */
  details(): Promise<MachineReport['details']>;
  /** The loopback port that leads to `guestPort` (22, 5985 or 5986) of the running guest, if the driver forwards it. */
  forwardedPort?(guestPort: number): Promise<number | undefined>;
  /** Lets go of connections and helpers. The machine keeps running. */
  close(): Promise<void>;
}

export interface DriverContext {
  /** How messages name the machine. */
  name: string;
  /** A private folder on the host that belongs to this machine and outlives the worker. It may not exist yet. */
  folder: string;
  environment: HostEnvironment;
}
