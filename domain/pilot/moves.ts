// What the workflow and the pilot's activities say to each other.
import type { StepRequest, StopReason } from '../job.js';
import type { Claim } from './records.js';

export interface TurnRequest {
  job: string;
  /** The pilot step. */
  path: string;
  turn: number;
  /** How many tries in a row the API has failed. */
  failures: number;
  saved: Record<string, string>;
}

export interface CallRequest extends Pick<TurnRequest, 'job' | 'path' | 'turn'> {
  /** The turn's calls that are still to be made, by index. This request is for the first. */
  batch: number[];
  /** Fencing tokens by machine key. */
  tokens: Record<string, number>;
  stop?: StopReason;
}

/** What the workflow does next. With no batch, that is a turn. */
export interface Move {
  /** This turn is on the record. */
  turn?: number;
  batch?: number[];
  /** A command that goes on in the background. */
  left?: StepRequest;
  claim?: Claim;
  wait_ms?: number;
  blocked?: string;
  /** Steering lifts the block. */
  is_question?: boolean;
}
