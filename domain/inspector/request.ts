// What the inspector's workflow is asked, and what it gives back.
import type { PilotSite } from '../pilot/records.js';
import type { Audience } from '../settings/access.js';
import type { Answer, Inspection, Size } from './inspection.js';

export interface Question {
  text: string;
  model: Pick<PilotSite, 'model' | 'effort' | 'base_url' | 'stall' | 'screenshot_width'>;
  /** The API key is in this project's secret store, unless the caller has handed one off under the workflow's id. */
  project: string;
}

export interface InspectorInput {
  host: string;
  /** By default, every job that is live on the host. */
  jobs?: string[];
  size: Size;
  audience: Audience;
  /** The machine whose screen is meant; by default the one that the job last used. */
  machine?: string;
  /** The names of machines whose screens are not to be looked at. */
  closed?: string[];
  question?: Question;
}

export type JobRequest = Omit<InspectorInput, 'jobs'> & { job: string };

export type Reply = { answer: Answer } | { note: string; wait_ms?: number };

export interface InspectorResult {
  inspections: Inspection[];
  /** How many jobs were left out, to keep the result within Temporal's limit. */
  left_out: number;
}
