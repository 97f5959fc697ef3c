// Looks at the host before a job's first step. It changes nothing, so it can be repeated.
import { messageOf } from '../../domain/errors.js';
import { PREFLIGHT, type PreflightFinding } from '../../domain/job/preflight.js';
import { sha256 } from '../../host/primitives/files.js';
import type { JobRuntime } from '../job-runtime.js';
import type { JobRuntimes } from '../job-runtimes.js';
import { nameFindings } from './names.js';
import { diskFindings, memoryFindings, portFindings } from './room.js';
import { survey } from './survey.js';
import { toolFindings } from './tools.js';

export interface PreflightActivities {
  preflight: (input: { job: string }) => Promise<{ findings: string[] }>;
}

export function createPreflightActivities(jobs: JobRuntimes): PreflightActivities {
  return {
    preflight: ({ job }) =>
      jobs.use(job, async (runtime) => {
        const isNews = ({ isRepeated }: PreflightFinding): boolean => !isRepeated || runtime.spec.role !== 'direct';
        const findings = (await examine(runtime)).filter(isNews);
        for (const { text } of findings)
          runtime.recorder.append(`preflight/${sha256(text)}`, {
            type: 'note',
            text: PREFLIGHT + text,
            issue: true,
          });
        await runtime.recorder.sync();
        return { findings: findings.map(({ text }) => text) };
      }),
  };
}

/** A look that fails is no reason to hold the job. */
async function examine(job: JobRuntime): Promise<PreflightFinding[]> {
  const machines = await survey(job);
  const looks = [
    () => toolFindings(job, machines),
    () => nameFindings(machines),
    () => diskFindings(job, machines),
    () => memoryFindings(machines),
    () => portFindings(machines),
  ];
  const findings: PreflightFinding[] = [];
  for (const look of looks) {
    try {
      findings.push(...(await look()));
    } catch (error) {
      job.note(`A part of the preflight was left out: ${messageOf(error)}`);
    }
  }
  return findings;
}
