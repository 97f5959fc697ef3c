// Turns what a model did to heal a step into a diff of the plan. The plan's file itself is never written.
import { join } from 'node:path';
import { historyOf } from '../../blackbox/history.js';
import { CheckrideError } from '../../domain/errors.js';
import type { Step } from '../../domain/plan/plan.js';
import { Attachments, compileRepair, compilingOf } from '../../domain/replay/compile-step.js';
import { diffOf, editOf } from '../../domain/replay/diff.js';
import { DIFF_FILE, IMAGE_FOLDER } from '../../domain/replay/healing.js';
import { stepRecordsIn, type StepRecord } from '../../domain/replay/recorded-actions.js';
import type { Edit } from '../../domain/replay/records.js';
import type { Moment } from '../../domain/rewind/checkpoints.js';
import { wholeOf } from '../../domain/screen/frame.js';
import { replaceFile } from '../../host/primitives/files.js';
import { StoredFrameReader } from '../../machines/screen/stored-frame-reader.js';
import type { JobRuntime } from '../job-runtime.js';

export async function proposeRepair(job: JobRuntime, path: string): Promise<void> {
  const { spec, recorder } = job;
  const step = spec.plan.steps.find((each) => each.path === path) as Step;
  if (recorder.find(`${path}/healed`, 'step.healed')) return;
  const history = historyOf(recorder.folder, spec);
  const attachments = new Attachments(`./${IMAGE_FOLDER}`, `${spec.id}-${path}-`);
  const edit = await editFor(job, step, history, attachments).catch((error: unknown) => {
    if (!(error instanceof CheckrideError)) throw error;
    return void job.note(`The repair of step ${path} could not be written down: ${error.message}`);
  });
  const images = [...attachments.files].map(([name, content]) => {
    replaceFile(join(recorder.folder, IMAGE_FOLDER, name), Buffer.from(content));
    return `${IMAGE_FOLDER}/${name}`;
  });
  const earlier = history.flatMap(({ event }) => (event.type === 'step.healed' ? (event.edit ?? []) : []));
  const diff = diffOf(spec.plan.heal?.sources ?? [], [...earlier, ...(edit ? [edit] : [])]);
  if (diff !== '') replaceFile(join(recorder.folder, DIFF_FILE), diff);
  await recorder.commit(`${path}/healed`, { type: 'step.healed', path, title: step.title, edit, images, diff });
}

async function editFor(
  job: JobRuntime,
  step: Step,
  history: Moment[],
  attachments: Attachments,
): Promise<Edit | undefined> {
  const { plan } = job.spec;
  const source = plan.heal?.sources.find(({ name }) => name === step.place?.file);
  if (!source) return undefined;
  const machine = job.machine(step.machine);
  const storedFrames = new StoredFrameReader((picture) => machine.read(picture, wholeOf(picture)));
  const tools = compilingOf(plan, history, { storedFrames, masker: job.secrets.masker, attachments })(step);
  const stepRecord = stepRecordsIn(history, plan.steps).get(step.path) as StepRecord;
  return editOf(source, step, (await compileRepair(step, stepRecord, tools)).entries);
}
