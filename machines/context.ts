import type { HostEnvironment } from '../domain/machine/machine.js';

export interface DriverContext {
  /** How messages name the machine. */
  name: string;
  /** A private folder on the host that belongs to this machine and outlives the worker. It may not exist yet. */
  folder: string;
  environment: HostEnvironment;
}
