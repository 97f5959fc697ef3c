// Puts a free question to the inspector's workflow, and waits for as long as the call may.
import { randomBytes } from 'node:crypto';
import { badInput } from '../../domain/errors.js';
import type { Inspection } from '../../domain/inspector/inspection.js';
import type { JobRequest } from '../../domain/inspector/request.js';
import { API_KEY } from '../../domain/pilot/records.js';
import { clip } from '../../domain/text/format.js';
import { SecretStore } from '../../host/stores/secret-store.js';
import type { Call } from '../call.js';
import { ProjectSecrets } from '../jobs/project-secrets.js';
import type { JobWatcher } from '../jobs/watcher.js';
import { masked } from '../pilot/messages.js';
import { baseUrlOf, keyProblem } from '../pilot/site.js';
import { loadWorkspace } from '../workspace.js';

type Reply = Pick<Inspection, 'answer' | 'note' | 'inspection_id'>;

export async function putQuestion(
  call: Call,
  watcher: JobWatcher,
  wish: Pick<JobRequest, 'audience' | 'machine' | 'closed'>,
  text: string,
): Promise<Reply> {
  const { session, deadline } = call;
  if (session.grant?.access === 'read')
    return { note: "A question spends the project's API key, so it needs a token that may write." };
  const workspace = loadWorkspace(session);
  const secrets = new ProjectSecrets(session, workspace);
  const problem = keyProblem({ session, workspace, secrets });
  if (problem !== undefined) {
    const fix = API_KEY in secrets.sources ? problem : `Export ${API_KEY}, or run: checkride secret set ${API_KEY}`;
    return { note: `Only a model can answer the question, and that needs an API key. ${fix}` };
  }
  const { pilot } = workspace.settings;
  const { effort, stall, screenshot_width } = pilot;
  const model = { model: pilot.model, effort, stall, screenshot_width, base_url: baseUrlOf(session, workspace) };
  if (!URL.canParse(model.base_url))
    throw badInput('$ANTHROPIC_BASE_URL is not an http:// or https:// address. Correct it, or unset it.');
  const question = { text: masked(call, watcher, secrets.masker.text(text)), model, project: workspace.project };
  const client = await session.engine.connect(deadline);
  const id = `inspect-${watcher.job}-${randomBytes(4).toString('hex')}`;
  SecretStore.ofJob(session.home, id).set(API_KEY, secrets.valueOf(API_KEY) ?? '');
  await client.startInspector(id, { ...wish, host: session.home.hostId, jobs: [watcher.job], size: 'quick', question });
  return collectAnswer(call, watcher.job, id);
}

export async function collectAnswer({ session, deadline }: Call, job: string, id: string): Promise<Reply> {
  const client = id.startsWith(`inspect-${job}-`) ? await session.engine.connect(deadline) : undefined;
  const result = await client?.inspectorResult(id, deadline);
  if (result === 'running')
    return {
      inspection_id: id,
      note: `The model is still at work. Call again with inspection_id "${id}", and no question.`,
    };
  if (!result) throw badInput(`Job ${job} has no inspection "${clip(id, 80)}". One is kept for a day; ask again.`);
  const [inspection] = result.inspections;
  return inspection
    ? { answer: inspection.answer, note: inspection.note }
    : { note: 'The worker could not read the job.' };
}
