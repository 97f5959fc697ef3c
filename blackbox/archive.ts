// Black boxes as one .tar.gz, with a folder for each job. An archive from elsewhere is read as hostile.
import { closeSync, createReadStream, createWriteStream, fsyncSync, openSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import type { ReadEntry } from 'tar';
import { badInput, CheckrideError, codeOf, messageOf } from '../domain/errors.js';
import { JOB_ID } from '../domain/job/job.js';
import { clip, formatBytes } from '../domain/text/format.js';
import { makePrivateFolder } from '../host/primitives/files.js';
import { filesIn, isDisposable, isInside } from './paths.js';

export const ARCHIVE_LIMITS = { bytes: 2 * 1024 ** 3, entries: 200_000, depth: 6 };
// Headers and padding. More than this is filler that would only keep a reader busy.
const OVERHEAD = { entry: 4096, whole: 2 * 1024 * 1024 };

export interface Contents {
  /** The first is the one that was exported. */
  jobs: string[];
  files: number;
  bytes: number;
}

/** `jobsFolder` holds a black box for each of `jobs`. */
export async function pack(jobsFolder: string, jobs: string[], file: string): Promise<void> {
  const { create } = await import('tar');
  const paths = jobs.flatMap((job) =>
    filesIn(join(jobsFolder, job)).flatMap((path) => (isDisposable(path) ? [] : `${job}/${path}`)),
  );
  // Files that share an inode would be stored as links, which no import takes.
  const linkCache = Object.assign(new Map<`${number}:${number}`, string>(), { get: () => undefined });
  const archive = create({ cwd: jobsFolder, gzip: true, portable: true, strict: true, linkCache }, paths);
  await pipeline(archive, createWriteStream(file, { mode: 0o600, flush: true }));
}

/** Without `into` the archive is only checked. */
export async function unpack(file: string, maxBytes: number, into?: string): Promise<Contents> {
  const { Parser } = await import('tar');
  const refuse = (reason: string): CheckrideError => badInput(`${file} was not imported: ${reason}`);
  const contents: Contents = { jobs: [], files: 0, bytes: 0 };
  const seen = new Set<string>();
  let [entries, inflated, isWhole] = [0, 0, false];
  let failure: Error | undefined;
  let descriptor: number | undefined;

  const admit = ({ path, type, size }: ReadEntry): string | undefined => {
    const name = path.replace(/^\.\//, '').replace(/\/$/, '');
    const [job = '', ...rest] = name.split('/');
    const shown = JSON.stringify(clip(path, 100));
    if (++entries > ARCHIVE_LIMITS.entries) throw refuse(`it has more than ${ARCHIVE_LIMITS.entries} entries.`);
    if (type !== 'File' && type !== 'Directory') throw refuse(`${shown} is a ${type}, and a black box has only files.`);
    if (type === 'Directory' && (name === '' || name === '.')) return undefined;
    if (
      !isInside(name) ||
      !JOB_ID.test(job) ||
      rest.length > ARCHIVE_LIMITS.depth ||
      (type === 'File' && rest.length === 0)
    )
      throw refuse(`${shown} is not inside a job's folder. Give an archive that "checkride export" made.`);
    if (type === 'Directory') return undefined;
    if (seen.has(name.toLowerCase())) throw refuse(`it holds ${shown} twice.`);
    seen.add(name.toLowerCase());
    if ((contents.bytes += size) > maxBytes)
      throw refuse(
        `it unpacks to more than ${formatBytes(maxBytes)}. If you trust it, raise the limit with --max-size.`,
      );
    contents.files++;
    if (!contents.jobs.includes(job)) contents.jobs.push(job);
    return isDisposable(rest.join('/')) ? undefined : name;
  };
  const guarded = (work: () => void): void => {
    try {
      if (!failure) work();
    } catch (error) {
      failure = error as Error;
    }
  };
  const take = (entry: ReadEntry): void => {
    const name = admit(entry);
    if (name === undefined || into === undefined) return;
    makePrivateFolder(dirname(join(into, name)));
    const opened = (descriptor = openSync(join(into, name), 'wx', 0o600));
    const close = (): void => {
      fsyncSync(opened);
      descriptor = void closeSync(opened);
    };
    entry.on('end', () => guarded(close)).on('data', (chunk) => guarded(() => writeFileSync(opened, chunk)));
  };

  // A ratio of 1 refuses an archive that was compressed twice, whose inner layer nothing here would count.
  const parser = new Parser({ strict: true, maxDecompressionRatio: 1, zstd: false });
  parser.on('entry', (entry: ReadEntry) => (guarded(() => take(entry)), entry.resume()));
  parser.on(
    'ignoredEntry',
    ({ path }: ReadEntry) => (failure ??= refuse(`${JSON.stringify(clip(path, 100))} is not a file.`)),
  );
  parser.on('error', (error: Error) => (failure ??= error)).on('eof', () => (isWhole = true));
  try {
    await pipeline(
      createReadStream(file),
      createGunzip({ chunkSize: 256 * 1024 }),
      async (chunks: AsyncIterable<Buffer>) => {
        for await (const chunk of chunks) {
          if (!isWhole) parser.write(chunk);
          if ((inflated += chunk.length) > contents.bytes + entries * OVERHEAD.entry + OVERHEAD.whole)
            failure ??= refuse('it is padded with data that belongs to no file.');
          if (failure) return;
        }
      },
    );
  } catch (error) {
    failure ??= error as Error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
  if (failure instanceof CheckrideError || ['ENOSPC', 'EDQUOT'].includes(codeOf(failure) ?? '')) throw failure as Error;
  if (failure || !isWhole || contents.jobs.length === 0) {
    const cause = failure ? clip(messageOf(failure), 200) : isWhole ? 'it holds no job' : 'it ends too soon';
    throw refuse(`it is not a whole archive of a job (${cause}). Give one that "checkride export" made.`);
  }
  return contents;
}
