// What the workflow and the pilot's activities say to each other.
import type { StepRequest, StopReason } from '../job/job.js';
import type { SavedValues } from '../job/saved.js';
import type { Claim } from './records.js';

export interface TurnRequest {
  job: string;
  /** The pilot step. */
  path: string;
  turn: number;
  /** How many tries in a row the API has failed. */
  failures: number;
  saved: SavedValues;
}

export interface CallRequest extends Pick<TurnRequest, 'job' | 'path' | 'turn'> {
  /** The turn's calls that are still to be made, by index. This request is for the first. */
  batch: number[];
  /** Fencing tokens by machine key. */
  tokens: Record<string, number>;
  /** Someone has confirmed what the call's earlier execution asked. */
  confirmed?: Confirmation;
  stop?: StopReason;
}

export interface Confirmation {
  /** Absent after a word on a Vagrantfile, which is none on what the call would destroy. */
  by?: string;
  execution: number;
}

/** What the workflow does next. With no batch, that is a turn. */
export interface Move {
  /** This turn is on the record. */
  turn?: number;
  batch?: number[];
  /** Some of them may change a machine. */
  acts?: boolean;
  /** A command that goes on in the background. */
  left?: StepRequest;
  claim?: Claim;
  wait_ms?: number;
  blocked?: string;
  /** Steering lifts the block. */
  is_question?: boolean;
  /** The first call of the batch waits for someone's word on this, and is then made again. */
  asks?: { question: string; is_vagrantfile: boolean };
}
