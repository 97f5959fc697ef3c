import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { scopeOf, type JobSpec } from '../../domain/job/job.js';
import type { HostEnvironment } from '../../domain/machine/machine.js';
import { readEvents } from '../events.js';
import { frameLogPath } from './frame-log.js';
import { spansOf } from './steps.js';
import type { VideoSource } from './video.js';

/** What `ensureVideo` needs for each machine that a job filmed. An imported job's own environment is not to be trusted. */
export function jobVideoSources(folder: string, spec: JobSpec, environment: HostEnvironment): VideoSource[] {
  const machines = Object.keys(spec.site.machines).filter((machine) => existsSync(join(folder, frameLogPath(machine))));
  const steps = machines.length > 0 ? spansOf(readEvents(folder)) : [];
  return machines.map((machine) => ({ folder, machine, title: scopeOf(spec), steps, environment }));
}
