import { join } from 'node:path';
import { readTail } from '../../../blackbox/output.js';
import { machineFault } from '../../../domain/errors.js';
import type { StepOutcome } from '../../../domain/job/outcome.js';
import type { GuestAction } from '../../../domain/steps/guest/schemas.js';
import { clip, clipStart, formatBytes, oneLine, printable } from '../../../domain/text/format.js';
import { replaceFile, sha256 } from '../../../host/primitives/files.js';
import { causeOf, guestCommand } from '../../../machines/guest/command.js';
import { rowsOf } from '../../../machines/guest/query.js';
import { exitOf } from '../../commands/command-outcome.js';
import { runCommand } from '../../commands/run-command.js';
import { reach } from '../../reaching.js';
import { ok, type Performer, type StepContext } from '../../step-context.js';

const CANDIDATES_SHOWN = 10;

export const guest: Performer<'guest'> = async (action, context) => {
  const { focus, registry_write, file_write, file_mkdir, file_delete } = action;
  if (file_write) return writeFile(context, file_write);
  if (registry_write) return change(context, { task: 'registry_write', ...registry_write }, 'Wrote the value.');
  if (file_mkdir) return change(context, { task: 'file_mkdir', ...file_mkdir }, 'The folder is there.');
  if (file_delete) return change(context, { task: 'file_delete', ...file_delete }, 'It is gone.');
  const found =
    context.intended('focus')?.facts ?? (await context.intend('focus', await findWindow(context, focus?.window ?? '')));
  return change(context, { task: 'focus', window: String(found.id) }, `"${String(found.title)}" has the focus.`);
};

async function change(
  context: StepContext,
  task: Parameters<typeof guestCommand>[1],
  summary: string,
): Promise<StepOutcome> {
  const command = guestCommand(context.machine.shell, task);
  for (const [name, value] of Object.entries(command.env)) command.env[name] = context.render(value);
  const ended = await runCommand(context, command);
  if (exitOf(context, ended).code === 0) return ok(summary);
  const cause = causeOf(readTail(context.job.recorder.folder, ended.stderr, 2000));
  return { status: 'failed', summary: clipStart(oneLine(printable(cause)), 500) || 'It failed, and did not say why.' };
}

/** The content is kept in the black box, and goes the way of any upload: whole, or not at all. */
async function writeFile(
  context: StepContext,
  { path: to, base64, elevated }: NonNullable<GuestAction['file_write']>,
): Promise<StepOutcome> {
  const content = Buffer.from(base64, 'base64');
  const target = context.render(to);
  const file = {
    path: join(context.job.recorder.folder, 'files', context.op, 'content'),
    bytes: content.length,
    sha256: sha256(content),
    executable: false,
  };
  replaceFile(file.path, content);
  // An upload to a folder would land inside it.
  const [entry] = await reach(context, () =>
    rowsOf(context.machine, { task: 'file_stat', path: target, elevated }, asking(context)),
  );
  if (entry?.type === 'folder' || /[\\/]$/.test(target)) throw machineFault(`${target} is a folder. Name a file.`);
  const path = await reach(context, () => {
    context.gate();
    return context.machine.shell.files.upload(file, target, { signal: context.signal, elevated });
  });
  return ok(`Wrote ${formatBytes(file.bytes)} to ${path}.`, { path, bytes: file.bytes, sha256: file.sha256 });
}

async function findWindow(context: StepContext, template: string): Promise<{ id: string; title: string }> {
  const wanted = context.render(template);
  const rows = await reach(context, () => rowsOf(context.machine, { task: 'windows', limit: 1 }, asking(context)));
  const windows = rows.map((row) => ({ id: String(row.id), title: String(row.title) }));
  const exact = windows.filter(({ id, title }) => id === wanted || title === wanted);
  const matches =
    exact.length > 0 ? exact : windows.filter(({ title }) => title.toLowerCase().includes(wanted.toLowerCase()));
  if (matches[0] && matches.length === 1) return matches[0];
  const shown = (matches.length > 0 ? matches : windows).slice(0, CANDIDATES_SHOWN);
  const list = shown.map(({ id, title }) => `${id} "${clip(printable(title), 60)}"`).join(', ') || 'none';
  throw machineFault(`${matches.length} windows match "${wanted}". Give the id of one: ${list}.`);
}

function asking({ signal, job }: StepContext): Parameters<typeof rowsOf>[2] {
  return { signal, masker: job.secrets.masker };
}
