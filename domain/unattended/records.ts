// What a job records of its proof, of machines that went off behind its back, and of being run again.

/** How one check stood before the steps. */
export interface Proof {
  name: string;
  before: 'failed' | 'passed' | 'not_tried';
}

export type UnattendedEvent =
  | { type: 'job.proof'; checks: Proof[] }
  | { type: 'job.outage'; op: string; machines: string[]; text: string }
  /** `to` is the path of the snapshot step after which it carries on. */
  | { type: 'job.went_back'; to: string; from: string }
  | { type: 'job.retried'; next: string };

export interface UnattendedLog {
  proof?: Proof[];
  retried_as?: string;
  /** How far the job had got at each of its latest snapshot steps. */
  marks?: { path: string; steps_done: number; checks: number }[];
}
