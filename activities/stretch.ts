// Runs steps one after another without asking the workflow, for as long as it could have no objection.
import type { Info } from '@temporalio/activity';
import { logbookId, type StepOutcome, type Stretch } from '../domain/job.js';
import type { Executions } from './executions.js';
import type { JobRuntime, JobRuntimes } from './job-runtime.js';

type Attempt = Pick<Info, 'attempt' | 'scheduledTimestampMs'>;

/** The longest that a host which is cut off from Temporal goes on beginning steps. */
const WINDOW_MS = 30_000;

export class Stretches {
  /** The first operation of each stretch that Temporal has tried again. It no longer listens to the first attempt. */
  private readonly retried = new WeakMap<JobRuntime, Set<string | undefined>>();

  constructor(
    private readonly jobs: JobRuntimes,
    private readonly executions: Executions,
  ) {}

  /** Returns the outcomes of the first step, and of every other that any attempt has begun. */
  run(stretch: Stretch, attempt: Attempt): Promise<StepOutcome[]> {
    return this.executions.inSeries(stretch.job, (terminated) =>
      this.jobs.use(stretch.job, (job) => this.runOn(job, stretch, attempt, terminated)),
    );
  }

  private async runOn(
    job: JobRuntime,
    stretch: Stretch,
    attempt: Attempt,
    terminated: AbortSignal,
  ): Promise<StepOutcome[]> {
    const { requests, stop } = stretch;
    const mayBegin = this.leaveToBegin(job, stretch, attempt);
    const outcomes: StepOutcome[] = [];
    for (const [at, request] of requests.entries()) {
      const isBegun = job.recorder.has(`${request.op}/started`) || this.executions.isRunning(request);
      // A stop goes on to the first step that has not ended. Its record keeps a late attempt from beginning that step.
      if (at > 0 && !isBegun && !stop && !mayBegin()) break;
      const outcome = await this.executions.run({ ...request, stop });
      outcomes.push(outcome);
      if (outcome.status !== 'ok' || outcome.saved || terminated.aborted) break;
    }
    return outcomes;
  }

  private leaveToBegin(job: JobRuntime, { requests, entries }: Stretch, info: Attempt): () => boolean {
    const [{ recorder }, first] = [job, requests[0]?.op];
    const retried = this.retried.get(job) ?? new Set();
    if (info.attempt > 1) this.retried.set(job, retried.add(first));
    // While no worker was there, a pause or a cancel may have come that the workflow has yet to see.
    const predatesWorker = info.scheduledTimestampMs < performance.timeOrigin;
    const endsAt = predatesWorker ? 0 : Math.min(info.scheduledTimestampMs, Date.now()) + WINDOW_MS;
    return () =>
      Date.now() < endsAt &&
      !this.retried.get(job)?.has(first) &&
      // A pause, a takeover or a block changes the job's phase, which is on record before its sender is answered.
      !recorder.has(logbookId(entries + 1)) &&
      recorder.summary.watch.alarms.length === 0;
  }
}
