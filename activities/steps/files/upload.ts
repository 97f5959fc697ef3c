import { statSync } from 'node:fs';
import { formatBytes } from '../../../domain/text/format.js';
import { sha256OfFile } from '../../../host/primitives/files.js';
import { PlanFile } from './fixed-files.js';
import { reach } from '../../reaching.js';
import { ok, type Performer } from '../../step-context.js';

export const upload: Performer<'upload'> = async (action, context) => {
  const { signal } = context;
  const source = new PlanFile(context, action.from);
  const { path } = source;
  const { size: bytes, mode } = statSync(path);
  const file = { path, bytes, sha256: await sha256OfFile(path, signal), executable: (mode & 0o100) !== 0 };
  // The guest holds what arrives to this hash, so a change during the transfer fails the step too.
  source.requireUnchanged(file.sha256);
  const to = await reach(context, () => {
    context.gate();
    context.waitingFor = `${formatBytes(bytes)} to arrive`;
    return context.machine.shell.files.upload(file, context.render(action.to), { signal, elevated: action.elevated });
  });
  const origin = source.isRebuilt ? ' The file was made or changed during an earlier step.' : '';
  return ok(`Uploaded ${formatBytes(bytes)} to ${to}.${origin}`, { from: path, to, bytes, sha256: file.sha256 });
};
