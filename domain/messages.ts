// What is sent to running workflows. Each message names its addressee, so that a sealed one cannot be replayed elsewhere.

export type Control = 'pause' | 'resume' | 'retry' | 'cancel';

interface Envelope {
  /** A repeated id is delivered once. */
  id: string;
  job: string;
}

export type JobMessage = Envelope &
  (
    | { type: 'steer'; actor: string; text: string }
    | { type: 'control'; actor: string; control: Control }
    | { type: 'granted'; machine: string; token: number }
  );

export type Steering = Extract<JobMessage, { type: 'steer' }>;

export interface LeaseRequest {
  machine: string;
  job: string;
  created_at: number;
}

export interface LeaseState {
  host: string;
  machine: string;
  queue: LeaseRequest[];
}

export const JOB_SIGNAL = 'message';
export const LEASE_SIGNAL = 'request';
export const STEERING_LIMIT = 8000;

/** What the codec hands a workflow in place of a payload that this home's keys did not seal. */
export const UNSEALED = { unsealed: true } as const;

export function isSealed<Value extends object>(value: Value | undefined): value is Value {
  return typeof value === 'object' && value !== null && !('unsealed' in value);
}

export const workflowQueue = (host: string): string => `checkride-workflows-${host}`;
export const activityQueue = (host: string): string => `checkride-host-${host}`;
export const leaseId = (host: string, machine: string): string => `lease-${host}-${machine}`;
