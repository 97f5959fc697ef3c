import type { JobEnding, JobSpec, StopReason } from '../domain/job.js';
import type { Section } from '../domain/plan/plan.js';

/** All that a job carries from one run of its workflow to the next. */
export interface FlightState {
  section: Section;
  index: number;
  saved: Record<string, string>;
  /** Fencing tokens by machine key. */
  tokens: Record<string, number>;
  /** Set by the first step that fails, or by a cancel or the deadline. */
  ending?: JobEnding;
  failedChecks: number;
  /** The verdict before clean-up, which decides its `when`. */
  succeeded?: boolean;
  paused: boolean;
  stop?: StopReason;
  /** The ids of the latest messages, so that a repeated one is delivered once. */
  seen: string[];
  /** Numbers the events that the workflow itself records. */
  entries: number;
}

export interface PilotInput {
  spec: JobSpec;
  /** Absent in the first run. */
  state?: FlightState;
}

export function initialState(): FlightState {
  return { section: 'steps', index: 0, saved: {}, tokens: {}, failedChecks: 0, paused: false, seen: [], entries: 0 };
}
