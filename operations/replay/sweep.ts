// Deletes the automatic checkpoints of jobs that retention has removed, in a job that takes the machine like any other.
import { readEvents } from '../../blackbox/events.js';
import { forgetOrphans, listOrphans, type Orphans } from '../../blackbox/orphans.js';
import { foldEvents } from '../../blackbox/summaries.js';
import type { Plan } from '../../domain/plan/plan.js';
import { stepPath } from '../../domain/plan/step-path.js';
import { Fence } from '../../host/stores/fence.js';
import { dispatch } from '../jobs/dispatch.js';
import { JobWatcher } from '../jobs/watcher.js';
import type { Session } from '../session.js';

const QUEUE_MS = 10_000;
const SWEEP_MS = 30 * 60_000;
const GONE = /has no snapshot "|does not exist/;

/** What cannot go now, as on a machine that a job holds, stays noted for the next time. */
export async function sweepCheckpoints(session: Session): Promise<void> {
  const { home } = session;
  for (const orphans of listOrphans(home)) {
    const { project, machine, environment } = orphans;
    const { holder } = new Fence(home.machineFolder(machine.key)).read();
    if (holder !== undefined && !foldEvents(home.jobFolder(holder)).summary.ending) continue;
    const call = { session, deadline: Date.now() + SWEEP_MS };
    const machines = { [machine.name]: { ...machine, shell: undefined } };
    const site = { machines, secrets: {}, host_commands: {}, environment };
    const prepared = { project, plan: planFor(orphans), site, handoff: new Map<string, string>() };
    const watcher = new JobWatcher(call, await dispatch(call, prepared, { role: 'direct', queueMs: QUEUE_MS }));
    await watcher.settled(call.deadline);
    const outcomes = [...readEvents(watcher.folder)].flatMap((event) =>
      event.type === 'step.ended' ? event.outcome : [],
    );
    const settled = outcomes.filter(({ status, summary }) => status === 'ok' || GONE.test(summary));
    if (settled.length === orphans.snapshots.length) forgetOrphans(home, orphans);
  }
}

/** Under `finally`, each is tried whatever became of the one before. */
function planFor({ job, machine, snapshots }: Orphans): Plan {
  return {
    ...{ name: `delete the checkpoints of ${job}`, vars: {}, deadline_ms: SWEEP_MS, on_blocked: 'fail', record: false },
    ...{ steps: [], checks: [] },
    finally: snapshots.map((name, at) => ({
      ...{ path: stepPath('finally', at + 1), title: 'delete a checkpoint', action: { kind: 'delete_snapshot', name } },
      ...{ machine: machine.name, timeout_ms: SWEEP_MS, confirmed_by: 'retention' },
    })),
  };
}
