// Gives every job a film, and encodes it after the job has ended, so that no job waits for an encoder.
import { rmSync, writeFileSync } from 'node:fs';
import { readSpec } from '../../blackbox/spec.js';
import { jobVideoSources } from '../../blackbox/video/job-videos.js';
import { ensureVideo } from '../../blackbox/video/video.js';
import { messageOf } from '../../domain/errors.js';
import { hasScreen } from '../../domain/providers/index.js';
import { listIfPresent, makePrivateFolder } from '../../host/primitives/files.js';
import { log } from '../../host/primitives/log.js';
import { Serial } from '../../host/primitives/waiting.js';
import type { Home } from '../../host/stores/home.js';
import type { MachinePool } from '../../machines/pool.js';
import type { JobRuntimes } from '../job-runtimes.js';
import { JobRecording } from './job-recording.js';

// Whoever waits for the job hears of its end, and the lease moves on, before an encoder starts.
const ENCODE_AFTER_MS = 500;

export function recordJobs(home: Home, pool: MachinePool, jobs: JobRuntimes): void {
  // A file here for each job that is being filmed or has no video yet tells the next worker what to take up.
  const unfinished = (...job: string[]): string => home.path('run', 'filming', ...job);
  const encoder = new Serial();
  const encodeLater = (job: string): void => {
    const work = (): Promise<void> =>
      encode(home.jobFolder(job))
        .catch((error: unknown) => log('warn', 'A job has no video yet.', { job, error: messageOf(error) }))
        .then(() => rmSync(unfinished(job), { force: true }));
    setTimeout(() => void encoder.run(work).catch(() => undefined), ENCODE_AFTER_MS).unref();
  };

  jobs.onLoad.push((job) => {
    const { recorder, spec } = job;
    if (recorder.summary.ending || !Object.values(spec.site.machines).some(hasScreen)) return;
    let isRolling = false;
    recorder.listeners.add(({ type }) => type === 'job.ended' && isRolling && encodeLater(spec.id));
    new JobRecording(job, pool, () => {
      makePrivateFolder(unfinished());
      writeFileSync(unfinished(spec.id), '');
      isRolling = true;
    });
  });

  // A job that waits for a person runs no activity, so nothing else would start its camera again.
  setImmediate(() => {
    for (const job of listIfPresent(unfinished())) {
      jobs.use(job, ({ recorder }) => recorder.summary.ending && encodeLater(job)).catch(() => encodeLater(job));
    }
  });
}

async function encode(folder: string): Promise<void> {
  const spec = readSpec(folder);
  if (!spec) return;
  for (const videoSource of jobVideoSources(folder, spec, spec.site.environment))
    await ensureVideo({ ...videoSource, background: true });
}
