// Automatic checkpoints outlast their job's end, and go when its black box does. A snapshot can be deleted only while
// nobody holds its machine, so what is owed is noted first.
import { rmSync } from 'node:fs';
import type { JobSpec } from '../domain/job/job.js';
import type { HostEnvironment, MachineSpec } from '../domain/machine/machine.js';
import { stepOriginOf } from '../domain/plan/step-path.js';
import { snapshotsTakenIn } from '../domain/rewind/checkpoints.js';
import { listIfPresent, readJson, replaceFile } from '../host/primitives/files.js';
import type { Home } from '../host/stores/home.js';
import { readEvents } from './events.js';

export interface Orphans {
  v: 1;
  job: string;
  project: string;
  machine: MachineSpec;
  environment: HostEnvironment;
  snapshots: string[];
}

const fileOf = (home: Home, { job, machine }: Pick<Orphans, 'job' | 'machine'>): string =>
  home.path('orphans', `${job}-${machine.key}.json`);

export function noteOrphans(home: Home, { id: job, project, host, plan, site }: JobSpec): void {
  if (!plan.checkpoints || host !== home.hostId) return;
  const taken = snapshotsTakenIn([...readEvents(home.jobFolder(job))]);
  for (const machine of Object.values(site.machines)) {
    const own = taken.filter((each) => each.machine === machine.name && stepOriginOf(each.path) === 'checkpoint');
    const orphans: Orphans = {
      v: 1,
      job,
      project,
      machine,
      environment: site.environment,
      snapshots: own.map(({ id }) => id),
    };
    if (own.length > 0) replaceFile(fileOf(home, orphans), JSON.stringify(orphans));
  }
}

export function listOrphans(home: Home): Orphans[] {
  const names = listIfPresent(home.path('orphans')).filter((name) => name.endsWith('.json'));
  return names.flatMap((name) => readJson<Orphans>(home.path('orphans', name)) ?? []);
}

export function forgetOrphans(home: Home, orphans: Orphans): void {
  rmSync(fileOf(home, orphans), { force: true });
}
