// The inspector's activities. They are built without the machine pool, the executions and the recorders, so there is
// nothing in them that could act.
import type { Sight, Subject } from '../../blackbox/inspected-screen.js';
import { inspect } from '../../blackbox/inspection.js';
import { foldEvents } from '../../blackbox/summaries.js';
import type { Inspection } from '../../domain/inspector/inspection.js';
import type { JobRequest, Reply } from '../../domain/inspector/request.js';
import { API_KEY } from '../../domain/pilot/records.js';
import type { MachineReads } from '../../domain/machine/reads.js';
import { statusOf, type JobDescription } from '../../domain/job/status.js';
import type { Home } from '../../host/stores/home.js';
import { hostEnvironmentOf } from '../../host/primitives/programs.js';
import { screenMasker } from '../../host/stores/screen-masker.js';
import { SecretStore } from '../../host/stores/secret-store.js';
import { readStoredText, storePicture } from '../../machines/screen/stored.js';
import { answerQuestion } from './question.js';

export interface InspectorRoles extends Pick<MachineReads, 'screenshot'> {
  describe(job: string): Promise<JobDescription | undefined>;
  listRunning(waitMs: number): Promise<string[]>;
}

interface Asking {
  /** The workflow's id. */
  inspection: string;
}

export interface InspectorActivities {
  listLiveJobs: (input: object) => Promise<string[]>;
  /** `null` for a job that is not known. */
  inspectJob: (request: JobRequest) => Promise<Inspection | null>;
  askInspector: (request: JobRequest & Asking) => Promise<Reply>;
  closeInspection: (input: Asking) => Promise<void>;
}

const LIST_MS = 15_000;

export function createInspectorActivities(home: Home, roles: InspectorRoles): InspectorActivities {
  const asking = new Map<string, Promise<Reply>>();
  const sight: Sight = {
    screenshot: (input) => roles.screenshot(input),
    // The PATH of a job that was imported is another host's.
    read: (file, { host, site }) =>
      readStoredText(
        file,
        host === home.hostId ? site.environment : hostEnvironmentOf(process.env),
        home.path('machines'),
      ),
    develop: (picture) => storePicture(picture, home.path('machines')),
    masker: (spec) => screenMasker(home, spec, () => undefined),
  };

  async function subjectOf({ job, audience }: JobRequest): Promise<Subject | undefined> {
    const folder = home.jobFolder(job);
    const folded = foldEvents(folder);
    const description = folded.summary.ending ? undefined : ((await roles.describe(job)) ?? null);
    const { summary } = foldEvents(folder, folded);
    if (description === null && !summary.started) return undefined;
    const facts = { job, summary, description, audience, detail: { black_box: folder }, now: Date.now() };
    return { folder, summary, status: statusOf({ ...facts, engine: 'up' }) };
  }

  async function ask(request: JobRequest & Asking): Promise<Reply> {
    const { question, inspection } = request;
    const subject = await subjectOf(request);
    if (!subject || !question) return { note: 'There is nothing to answer from.' };
    const key =
      SecretStore.ofJob(home, inspection).get(API_KEY) ?? SecretStore.ofProject(home, question.project).get(API_KEY);
    if (key === undefined) return { note: `A question needs an API key. Run: checkride secret set ${API_KEY}` };
    return answerQuestion({ subject, request, question, sight, key: key.trim() });
  }

  return {
    listLiveJobs: () => roles.listRunning(LIST_MS),
    inspectJob: async (request) => {
      const subject = await subjectOf(request);
      return subject ? inspect(subject, request, sight) : null;
    },
    // An attempt that timed out on a busy host is joined by the next, so that the model is not paid twice.
    askInspector: (request) => {
      const id = `${request.inspection}/${request.job}`;
      const reply = asking.get(id) ?? ask(request).finally(() => asking.delete(id));
      asking.set(id, reply);
      return reply;
    },
    closeInspection: ({ inspection }) => Promise.resolve(SecretStore.ofJob(home, inspection).clear()),
  };
}
