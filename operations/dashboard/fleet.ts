import { z } from 'zod';
import { readSpec } from '../../blackbox/spec.js';
import { needOf } from '../../domain/dashboard/standing.js';
import type { Fleet, FleetMachine, LiveJob, Need } from '../../domain/dashboard/views.js';
import { CheckrideError } from '../../domain/errors.js';
import { leaseKeysOf } from '../../domain/job/job.js';
import { describeStepsDone } from '../../domain/job/steps-done.js';
import { hasScreen } from '../../domain/providers/index.js';
import { isJobInReach } from '../access/reach.js';
import type { Call } from '../call.js';
import { surveyMachines } from '../fleet/survey.js';
import { JobWatcher } from '../jobs/watcher.js';
import { holderOf } from '../machines/direct.js';
import { Inventory } from '../machines/inventory.js';
import type { Session } from '../session.js';
import { loadWorkspace } from '../workspace.js';
import { rowOf } from './jobs.js';
import { defineView } from './view.js';

interface Flight {
  job: LiveJob;
  /** The machines that it holds or waits for. */
  keys: string[];
  root?: string;
}

type Surveyed = Omit<FleetMachine, 'holder' | 'queue'> & { key?: string; held_by?: string };

const URGENCY: readonly (Need | undefined)[] = [
  'gate',
  'question',
  'stall',
  'unknown',
  'blocked',
  'taken_over',
  undefined,
];
// Each state costs VirtualBox a process, so all who look within this time share one survey.
const SURVEY_MS = 1500;
const surveys = new WeakMap<Session, { endedAt: number; machines: Promise<Surveyed[]> }>();

export const fleet = defineView({
  name: 'fleet',
  description: "The project's machines with their holders and queues, and the live jobs. What needs a person is first.",
  input: z.strictObject({}),
  handle: async (_, call): Promise<Fleet> => {
    const blank = { kind: '', has_screen: false, queue: [] };
    const [own, { hosts, machines, answers }] = await Promise.all([
      ownFleet(call),
      surveyMachines<FleetMachine, Fleet>(call, 'fleet', blank),
    ]);
    return {
      ...own,
      jobs: [own, ...answers]
        .flatMap(({ jobs }) => jobs)
        .sort((a, b) => rankOf(a) - rankOf(b) || (a.started_at ?? '').localeCompare(b.started_at ?? '')),
      machines: [...own.machines, ...machines].sort(byInterest),
      hosts: hosts.map(({ name, state, labels, jobs, capacity }) => ({ name, state, labels, jobs, capacity })),
    };
  },
});

async function ownFleet(call: Call): Promise<Fleet> {
  const flights = await flightsOf(call);
  const jobs = flights.map(({ job }) => job);
  try {
    const machines = (await sharedSurvey(call)).map(({ key = '', held_by, ...machine }) => ({
      ...machine,
      holder: flights.find(({ root }) => root === held_by)?.job,
      queue: flights.flatMap(({ job, keys }) =>
        keys.includes(key) && job.phase === 'queued' && job.job_id !== held_by ? job : [],
      ),
    }));
    return { jobs, machines };
  } catch (error) {
    if (!(error instanceof CheckrideError)) throw error;
    return { jobs, machines: [], problem: error.message };
  }
}

/** Oldest first, which is the order in which they get a machine. A child is told by its mission, if that is here. */
async function flightsOf(call: Call): Promise<Flight[]> {
  const flights: Flight[] = [];
  const running = await call.session.engine.runningJobs(2000);
  for (const id of running) {
    const watcher = new JobWatcher(call, id);
    const parent = watcher.summary.started?.parent;
    if (!(await isJobInReach(call, id)) || (parent !== undefined && running.includes(parent))) continue;
    const status = await watcher.status();
    if (status.phase === 'finished') continue;
    const { summary } = watcher;
    const { step, steps_done, blocked_by } = status;
    const progress = {
      step,
      steps_done,
      blocked_by,
      steps: summary.started?.main_steps ?? 0,
      progress: describeStepsDone(summary),
    };
    const spec = status.phase === 'queued' || parent !== undefined ? readSpec(watcher.folder) : undefined;
    flights.push({
      job: { ...rowOf(status, summary), ...progress, need: needOf(status, summary) },
      root: spec?.root ?? id,
      keys: spec ? leaseKeysOf(spec) : [],
    });
  }
  return flights.sort((a, b) => (a.job.started_at ?? '').localeCompare(b.job.started_at ?? ''));
}

function sharedSurvey(call: Call): Promise<Surveyed[]> {
  const last = surveys.get(call.session);
  if (last && Date.now() - last.endedAt < SURVEY_MS) return last.machines;
  const next = { endedAt: Infinity, machines: survey(call).finally(() => (next.endedAt = Date.now())) };
  surveys.set(call.session, next);
  return next.machines;
}

async function survey({ session, deadline }: Call): Promise<Surveyed[]> {
  const inventory = new Inventory(session, loadWorkspace(session));
  // One machine that is broken must not hide the others.
  const look = async (name: string): Promise<Surveyed> => {
    let known: Surveyed = { name, kind: '', state: 'unknown', has_screen: false };
    try {
      const machine = await inventory.resolve(name, 'read');
      const { key, driver, shell } = machine;
      const kind = driver?.kind ?? shell?.kind ?? '';
      known = {
        ...known,
        name: machine.name,
        key,
        kind,
        has_screen: hasScreen(machine),
        held_by: holderOf(session, machine)?.job,
      };
      if (!driver) return known;
      return {
        ...known,
        state: await session.engine.read('state', { machine, environment: session.environment }, deadline),
      };
    } catch (error) {
      if (!(error instanceof CheckrideError)) throw error;
      return { ...known, problem: error.message };
    }
  };
  return Promise.all((await inventory.names()).map(look));
}

function rankOf(job: LiveJob | undefined): number {
  return job ? URGENCY.indexOf(job.need) : URGENCY.length;
}

function byInterest(a: FleetMachine, b: FleetMachine): number {
  return rankOf(a.holder) - rankOf(b.holder) || Number(b.state === 'running') - Number(a.state === 'running');
}
