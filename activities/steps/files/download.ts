import { createWriteStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { CheckrideError, machineFault } from '../../../domain/errors.js';
import { formatBytes, plural } from '../../../domain/text/format.js';
import { makePrivateFolder, sha256OfFile, sizeOf, syncFolder } from '../../../host/primitives/files.js';
import type { Files, TransferOptions } from '../../../machines/shell.js';
import { reach } from '../../reaching.js';
import { ok, type Performer } from '../../step-context.js';

const MOST_FILES = 200;
// The second try starts from nothing, in case the file changed under an earlier attempt.
const TRIES = 2;

export const download: Performer<'download'> = async (action, context) => {
  const { files } = context.machine.shell;
  const options = { signal: context.signal, elevated: action.elevated };
  const pattern = context.render(action.from);
  const found = await reach(context, () => files.find(pattern, options)).catch((error: unknown) => {
    if (!action.optional || !(error instanceof CheckrideError)) throw error;
    context.note(`The optional download of ${pattern} was skipped: ${error.message}`, { issue: true });
    return [];
  });
  if (found.length === 0 && action.optional) return ok(`Nothing to download from ${pattern}.`, { files: [] });
  if (found.length === 0 || found.length > MOST_FILES) {
    const fix =
      found.length === 0
        ? 'Check the path, or add "optional: true".'
        : `The limit is ${MOST_FILES}: pack them into an archive first.`;
    throw machineFault(`${pattern} matches ${plural(found.length, 'file')} on ${context.machine.name}. ${fix}`);
  }
  const folder = makePrivateFolder(join(context.job.recorder.folder, 'files', context.op));
  const names = new Set<string>();
  const saved = [];
  for (const { path: from, bytes } of found) {
    const path = join(folder, uniqueName(context.job.secrets.masker.text(from), names));
    saved.push({ from, path, bytes, sha256: await reach(context, () => fetchFile(files, from, bytes, path, options)) });
  }
  syncFolder(folder);
  const total = formatBytes(saved.reduce((sum, file) => sum + file.bytes, 0));
  return ok(`Downloaded ${plural(saved.length, 'file')} (${total}) into ${folder}.`, { files: saved });
};

/** Goes on from what an earlier attempt left, and returns the hash that both sides agree on. */
async function fetchFile(
  files: Files,
  from: string,
  bytes: number,
  path: string,
  options: TransferOptions,
): Promise<string> {
  for (let attempt = 1; attempt <= TRIES; attempt++) {
    const start = sizeOf(path);
    const sink = createWriteStream(path, { flags: 'a', mode: 0o600, flush: true });
    const reading = start < bytes ? files.read(from, { start, end: bytes }, sink, options) : Promise.resolve();
    const results = await Promise.allSettled([finished(sink), reading.finally(() => sink.end())]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    const [here, there] = await Promise.all([sha256OfFile(path, options.signal), files.hash(from, bytes, options)]);
    if (here === there) return here;
    rmSync(path);
  }
  throw machineFault(
    `${from} changed while it was being read, twice. Copy it in the guest first, and download the copy.`,
  );
}

/** The guest chooses the name, so it must not be able to leave the folder or be refused by the host's file system. */
function uniqueName(guestPath: string, taken: Set<string>): string {
  const last = guestPath.split(/[/\\]/).at(-1) ?? '';
  const safe = [...last.replace(/[<>:"|?*\p{Cc}]|^\.+$|[. ]$/gu, '_')].slice(-60).join('') || '_';
  let name = safe;
  for (let count = 2; taken.has(name.toLowerCase()); count++) name = `${count}-${safe}`;
  taken.add(name.toLowerCase());
  return name;
}
