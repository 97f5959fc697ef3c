// A job's issue register, held against the other runs of its plan that lie beside it.
import { basename, dirname, join } from 'node:path';
import type { BodyOf } from '../domain/event.js';
import { signatureOf, type Issue, type RecordedIssue } from '../domain/inspector/issues.js';
import type { Summary } from '../domain/summary.js';
import { listIfPresent, sha256 } from '../host/files.js';
import { readEvents } from './events.js';
import { foldEvents } from './summaries.js';

interface Run {
  job: string;
  succeeded: boolean;
  fingerprints: string[];
}

/** How many of the jobs nearest in time are looked at, and how many runs of the plan among them. */
const SEARCHED = { jobs: 2000, runs: 50 };

/** The issues of the job whose black box is `folder`, oldest first. It needs nothing but files. */
export function issuesOf(folder: string, summary: Summary = foldEvents(folder).summary): Issue[] {
  const { register, started } = summary;
  const runs = register.length > 0 && started ? otherRuns(folder, started) : [];
  return register.map(({ op, alarm, ...issue }) => {
    const fingerprint = fingerprintOf(issue);
    const hasIt = (run: Run): boolean => run.fingerprints.includes(fingerprint);
    const good = runs.find((run) => run.job < basename(folder) && run.succeeded && !hasIt(run));
    return {
      ...issue,
      fingerprint,
      also_in: runs.filter(hasIt).map(({ job }) => job),
      last_good_run: good?.job ?? null,
    };
  });
}

function fingerprintOf(issue: RecordedIssue): string {
  return sha256(signatureOf(issue)).slice(0, 12);
}

/** Newest first. Job ids sort by time. */
function otherRuns(folder: string, started: BodyOf<'job.started'>): Run[] {
  if (started.role === 'direct') return [];
  const own = basename(folder);
  const jobs = listIfPresent(dirname(folder)).sort();
  const later = jobs.filter((job) => job > own).slice(0, SEARCHED.jobs);
  const earlier = jobs.filter((job) => job < own).slice(-SEARCHED.jobs);
  const among = (candidates: string[]): Run[] => {
    const runs: Run[] = [];
    for (const job of candidates) {
      const run = runIn(join(dirname(folder), job), started);
      if (run && runs.push(run) === SEARCHED.runs) break;
    }
    return runs;
  };
  return [...among(later).reverse(), ...among(earlier.reverse())];
}

function runIn(folder: string, { project, scope, role }: BodyOf<'job.started'>): Run | undefined {
  try {
    const [first] = readEvents(folder);
    if (first?.type !== 'job.started' || first.project !== project || first.scope !== scope || first.role !== role)
      return undefined;
    const { ending, register } = foldEvents(folder).summary;
    return {
      job: basename(folder),
      succeeded: ending?.status === 'SUCCESS',
      fingerprints: register.map(fingerprintOf),
    };
  } catch {
    // Another job's black box, damaged or of a newer release, is no reason to withhold this one's issues.
    return undefined;
  }
}
