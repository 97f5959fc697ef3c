import type { CallRequest, Move, TurnRequest } from '../../domain/pilot/moves.js';
import type { Executions } from '../executions.js';
import type { JobRuntime } from '../job-runtime.js';
import type { JobRuntimes } from '../job-runtimes.js';
import { proposeRepair } from '../replay/repair.js';
import { CallMaker } from './call.js';
import { inheritLog } from './inheritance.js';
import { takeTurn } from './turn.js';

export interface PilotActivities {
  takeTurn: (request: TurnRequest) => Promise<Move>;
  makeCall: (request: CallRequest) => Promise<Move>;
  /** Records that the step at `path` was healed, with the diff that would spare the next run the model. */
  proposeRepair: (input: { job: string; path: string }) => Promise<void>;
  inheritPilot: (input: { job: string }) => Promise<void>;
}

const LOOK_MS = 250;

export function createPilotActivities(jobs: JobRuntimes, executions: Executions): PilotActivities {
  const turns = new Map<string, Promise<Move>>();
  return {
    // An attempt that timed out on a busy host is joined by the next, so that the model is not asked twice.
    takeTurn: (request) => {
      const id = `${request.job}/${request.turn}`;
      const move =
        turns.get(id) ?? jobs.use(request.job, (job) => whileFlying(job, request)).finally(() => turns.delete(id));
      turns.set(id, move);
      return move;
    },
    makeCall: (request) => jobs.use(request.job, (job) => new CallMaker(job, executions, request).make()),
    proposeRepair: ({ job, path }) => jobs.use(job, (runtime) => proposeRepair(runtime, path)),
    inheritPilot: ({ job }) => jobs.use(job, inheritLog),
  };
}

/** Hangs up on the model when the pilot's step ends under it. */
async function whileFlying(job: JobRuntime, request: TurnRequest): Promise<Move> {
  const log = job.recorder.summary.pilot;
  if (!log.step?.flying) return {};
  const landed = new AbortController();
  const timer = setInterval(() => log.step?.flying || landed.abort(), LOOK_MS);
  try {
    return await takeTurn(job, request, landed.signal);
  } catch (error) {
    if (landed.signal.aborted) return {};
    throw error;
  } finally {
    clearInterval(timer);
  }
}
