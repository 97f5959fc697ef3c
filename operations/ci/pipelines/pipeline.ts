// Pipelines in one set of words, whichever service runs them.

/** `waiting` needs a person. `unknown` is a word that the service has added since. */
export type PipelineState =
  'queued' | 'running' | 'waiting' | 'success' | 'failed' | 'cancelled' | 'skipped' | 'unknown';

interface Run {
  id: number;
  name: string | null;
  state: PipelineState;
  /** The service's own word. */
  status: string;
  url: string | null;
}

export interface Pipeline extends Run {
  ref: string | null;
  sha: string;
  updated_at: string | null;
}

export interface PipelineJob extends Run {
  stage?: string;
  /** Its failure does not fail the pipeline. */
  allow_failure?: boolean;
  failed_step?: string;
  failure_reason?: string;
}

export interface Provider {
  /** Newest first. */
  list(filter: { ref?: string; sha?: string; limit: number }): Promise<Pipeline[]>;
  one(id: number): Promise<Pipeline>;
  /** A page of `JOBS_PER_PAGE`, from 1. */
  jobs(id: number, page: number): Promise<PipelineJob[]>;
}

export const JOBS_PER_PAGE = 100;

export function stateAmong(words: Partial<Record<PipelineState, string[]>>, status: string): PipelineState {
  return (Object.entries(words).find(([, known]) => known.includes(status))?.[0] as PipelineState) ?? 'unknown';
}
