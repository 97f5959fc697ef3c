// The `build` toolset: Packer builds, each a job.
import { z } from 'zod';
import { readEvents } from '../../blackbox/events.js';
import { readSpec } from '../../blackbox/spec.js';
import { badInput } from '../../domain/errors.js';
import { formatStatus, type JobStatus } from '../../domain/job/status.js';
import { identifier, oneOrMany } from '../../domain/schema/fields.js';
import type { Artifact } from '../../domain/steps/host-programs/packer-output.js';
import { inputValues, listedName } from '../../domain/steps/host-programs/schemas.js';
import { printable } from '../../domain/text/format.js';
import { listIfPresent } from '../../host/primitives/files.js';
import { pollUntil } from '../../host/primitives/waiting.js';
import type { Call } from '../call.js';
import { afterField, jobLogs } from '../jobs/logs.js';
import { jobOptions, startSteps } from '../jobs/start-steps.js';
import { jobId, standingOf } from '../jobs/status.js';
import { JobWatcher } from '../jobs/watcher.js';
import { defineOperation, type Operation } from '../operation.js';
import { formatTable } from '../table.js';
import { loadWorkspace } from '../workspace.js';

interface BuildRow {
  build: string;
  template: string;
  inputs: string[];
  job_id: string | null;
  status: string | null;
}

type BuildStatus = JobStatus & { artifacts: Artifact[] };

const JOBS_SEARCHED = 500;

const buildStart = defineOperation({
  name: 'build_start',
  toolset: 'build',
  effect: 'destroy',
  description: 'Start a Packer build that checkride.yaml names under "packer". Returns a job_id at once.',
  input: z.strictObject({
    build: identifier.describe('Its name; build_status lists them'),
    inputs: inputValues.optional().describe('Values for the variables that its entry lists under "inputs"'),
    only: oneOrMany(listedName).optional().describe('Only these sources, such as qemu.base'),
    ...jobOptions,
  }),
  handle: ({ timeout, key, ...build }, call) =>
    startSteps(call, {
      ...{ tool: 'build_start', name: `build ${build.build}`, timeout, key },
      actions: [{ kind: 'packer', ...build }],
    }),
  format: formatStatus,
});

const buildWatch = defineOperation({
  name: 'build_watch',
  toolset: 'build',
  effect: 'read',
  description: "A build's log. With `after`, it waits for new lines or for the end. Stop a build with job_control.",
  input: z.strictObject({
    job_id: jobId,
    after: afterField,
    wait_seconds: z.number().min(0).default(30).describe('At most 45'),
  }),
  handle: async ({ job_id, after, wait_seconds }, call) => {
    const read = async () => (await jobLogs.invoke({ job_id, after, limit: 200 }, call)).value;
    const news = async () => {
      const log = await read();
      return (log.lines.length > 0 || log.status !== 'IN_PROGRESS') && log;
    };
    const forMs = Math.min(wait_seconds * 1000, call.deadline - Date.now() - 1000);
    const log =
      (await pollUntil(news, { forMs, signal: call.signal, firstPauseMs: 100, longestPauseMs: 1000 })) ??
      (await read());
    return { ...log, artifacts: artifactsOf(call, job_id) };
  },
  format: ({ lines, status, last_seq, more }) => {
    const next = status === 'IN_PROGRESS' || more ? ` Go on with "after": ${last_seq}.` : '';
    return [...lines.map(({ text }) => text), `${status}.${next}`].join('\n');
  },
});

const buildStatus = defineOperation({
  name: 'build_status',
  toolset: 'build',
  effect: 'read',
  description: "How a build stands, and its artifacts. With no job_id: the settings' builds and the last job of each.",
  input: z.strictObject({ job_id: jobId.optional() }),
  handle: async ({ job_id }, call): Promise<BuildStatus | { builds: BuildRow[] }> => {
    if (job_id === undefined) return { builds: await listBuilds(call) };
    const watcher = new JobWatcher(call, job_id);
    const status = await watcher.status();
    const spec = readSpec(watcher.folder);
    if (spec && Object.keys(spec.site.host_tools?.packer ?? {}).length === 0)
      throw badInput(`Job ${job_id} has no Packer build. Use job_status.`);
    return { ...status, artifacts: artifactsOf(call, job_id) };
  },
  format: (result) => {
    if (!('builds' in result)) {
      const artifacts = result.artifacts.map(({ build, description }) =>
        printable(`ARTIFACT: ${build}: ${description}`),
      );
      return [formatStatus(result), ...artifacts].join('\n');
    }
    if (result.builds.length === 0) return 'No builds. Name a template under "packer" in checkride.yaml.';
    const rows = result.builds.map((row) => [row.build, row.inputs.join(', ') || '-', row.job_id, row.status]);
    return formatTable(['BUILD', 'INPUTS', 'LAST_JOB', 'STATUS'], rows);
  },
  standing: (result) => ('builds' in result ? 'ok' : standingOf(result)),
});

export const BUILD_TOOLS: Operation[] = [buildStart, buildWatch, buildStatus];

function artifactsOf({ session }: Call, job: string): Artifact[] {
  const artifacts: Artifact[] = [];
  for (const event of readEvents(session.home.jobFolder(job)))
    if (event.type === 'step.ended')
      artifacts.push(...((event.outcome.data?.artifacts as Artifact[] | undefined) ?? []));
  return artifacts;
}

async function listBuilds(call: Call): Promise<BuildRow[]> {
  const { home, audience } = call.session;
  const { settings, project } = loadWorkspace(call.session);
  const latest = new Map<string, string>();
  for (const job of listIfPresent(home.path('jobs')).sort().slice(-JOBS_SEARCHED)) {
    const spec = readSpec(home.jobFolder(job));
    if (spec?.project === project)
      for (const name of Object.keys(spec.site.host_tools?.packer ?? {})) latest.set(name, job);
  }
  const builds = Object.entries(settings.packer).filter(([, { agents }]) => audience === 'person' || agents !== 'off');
  return Promise.all(
    builds.map(async ([build, { template, inputs }]) => {
      const job_id = latest.get(build) ?? null;
      return {
        build,
        template,
        inputs,
        job_id,
        status: job_id && (await new JobWatcher(call, job_id).status()).status,
      };
    }),
  );
}
