// Vagrant shares a Vagrantfile's folder with its guest by default, so a pilot's command there can write the file too.
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../../host/primitives/files.js';
import { Vagrantfiles } from '../../../host/stores/vagrantfiles.js';
import type { JobRuntime } from '../../job-runtime.js';
import type { StepContext } from '../../step-context.js';

const BEFORE = 'vagrantfiles/before';

/** Before a pilot's first step, notes how the job's Vagrantfiles stand. */
export async function watchVagrantfiles({ job, request, op }: StepContext): Promise<void> {
  if (request.step.by === undefined || job.spec.role === 'mechanic' || job.recorder.find(BEFORE, 'intent')) return;
  if (!Object.values(job.spec.site.machines).some(({ vagrant }) => vagrant)) return;
  await job.intend(BEFORE, op, 'watch Vagrantfiles', hashesOf(job));
}

/** Takes any change since then for the pilot's. */
export function noticeVagrantfiles(job: JobRuntime): void {
  const before = job.recorder.summary.ending ? undefined : job.recorder.find(BEFORE, 'intent')?.facts;
  for (const [path, hash] of Object.entries(before ? hashesOf(job) : {})) {
    if (before?.[path] !== hash)
      new Vagrantfiles(job.home).recordWriting({ path, sha256: hash, job: job.spec.id, from_guest: true });
  }
}

function hashesOf({ spec }: JobRuntime): Record<string, string> {
  const files = Object.values(spec.site.machines).flatMap(({ vagrant }) =>
    vagrant
      ? [vagrant.env?.VAGRANT_VAGRANTFILE ?? 'Vagrantfile', 'vagrantfile'].map((name) => join(vagrant.dir, name))
      : [],
  );
  return Object.fromEntries(files.flatMap(entryOf));
}

/** A file that is missing or cannot be read is one that Vagrant cannot run either. */
function entryOf(file: string): [string, string][] {
  try {
    return statSync(file).isFile() ? [[realpathSync(file), sha256(readFileSync(file))]] : [];
  } catch {
    return [];
  }
}
