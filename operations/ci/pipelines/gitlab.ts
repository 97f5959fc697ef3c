import { z } from 'zod';
import { get, type Service } from './api.js';
import { JOBS_PER_PAGE, stateAmong, type Pipeline, type PipelineJob, type Provider } from './pipeline.js';

const WORDS = {
  queued: ['created', 'waiting_for_resource', 'preparing', 'pending', 'scheduled'],
  running: ['running', 'canceling', 'waiting_for_callback'],
  waiting: ['manual'],
  success: ['success'],
  failed: ['failed'],
  cancelled: ['canceled'],
  skipped: ['skipped'],
};

const maybe = z.string().nullable().default(null);
const common = z.object({ id: z.number(), name: maybe, status: z.string(), web_url: maybe });
const pipeline = common.extend({ ref: maybe, sha: z.string(), updated_at: maybe });
const job = common.extend({
  stage: z.string().optional(),
  allow_failure: z.boolean().optional(),
  failure_reason: maybe,
});

/** `project` is a number or a path such as `group/app`. */
export function gitlab(base: Service, project: string): Provider {
  const service = { ...base, root: `${base.root.replace(/(\/api\/v4)?\/*$/, '')}/api/v4` };
  const pipelines = `/projects/${encodeURIComponent(project)}/pipelines`;
  return {
    list: async ({ ref, sha, limit }) =>
      (await get(service, pipelines, { ref, sha, per_page: limit }, z.array(pipeline))).map(pipelineOf),
    one: async (id) => pipelineOf(await get(service, `${pipelines}/${id}`, {}, pipeline)),
    jobs: async (id, page) => {
      const jobs = await get(service, `${pipelines}/${id}/jobs`, { per_page: JOBS_PER_PAGE, page }, z.array(job));
      return jobs.map((each) => ({
        ...runOf(each),
        ...{ stage: each.stage, allow_failure: each.allow_failure, failure_reason: each.failure_reason ?? undefined },
      }));
    },
  };
}

function runOf({ id, name, status, web_url }: z.infer<typeof common>): PipelineJob {
  return { id, name, state: stateAmong(WORDS, status), status, url: web_url };
}

function pipelineOf(found: z.infer<typeof pipeline>): Pipeline {
  return { ...runOf(found), ref: found.ref, sha: found.sha, updated_at: found.updated_at };
}
