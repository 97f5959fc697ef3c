// A recording of one machine that belongs to no job: the `record` tool starts and stops it.
import type { HostEnvironment, MachineSpec } from './machine.js';
import { providersWith } from '../providers/index.js';

export const RECORDERS = ['checkride', ...providersWith('recorder')] as const;
export const RECORDING_ID = /^rec-\d{8}-\d{6}-[\da-f]{8}$/;

/** What the hypervisor's own recorder writes to, and the machine's settings for it from before. */
export interface OwnRecording {
  file: string;
  previous: Record<string, string | undefined>;
}

export interface Recording {
  v: 1;
  id: string;
  machine: MachineSpec;
  environment: HostEnvironment;
  actor: string;
  recorder: (typeof RECORDERS)[number];
  started_at: string;
  /** When it stops by itself. */
  until: string;
  stopped_at?: string;
  own?: OwnRecording;
  problem?: string;
}

/** The worker holds the camera, so these go to its endpoint as reads do. Both are safe to repeat. */
export interface RecordingCalls {
  record_start(
    input: Pick<Recording, 'machine' | 'environment' | 'actor' | 'recorder'> & { limit_ms: number },
  ): Promise<Recording>;
  record_stop(input: { id: string }): Promise<Recording>;
}
