import type { Activities } from '../activities/index.js';
import type { JobSpec, StepRequest } from '../domain/job/job.js';
import type { StepOutcome } from '../domain/job/outcome.js';
import type { Step } from '../domain/plan/plan.js';
import type { Background } from './background.js';
import type { Controls } from './controls.js';
import type { EventOutbox } from './event-outbox.js';
import type { FlightState } from './flight-state.js';

/** What the parts of a job's workflow share. */
export interface Flight {
  readonly spec: JobSpec;
  readonly state: FlightState;
  readonly activities: Activities;
  readonly outbox: EventOutbox;
  readonly controls: Controls;
  readonly background: Background;
  tokenOf(step: Step): number | undefined;
  requestFor(step: Step): Omit<StepRequest, 'op'>;
  execute(request: StepRequest): Promise<StepOutcome>;
  /** Continues as new if the history is long enough, and then never returns. */
  renewIfDue(isSafe?: () => boolean): Promise<void>;
}
