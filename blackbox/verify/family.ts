// A mission is a tree of black boxes, in which each parent's events name the heads of its children.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { sha256 } from '../../host/primitives/files.js';
import { readLines, streamFile } from '../events.js';
import { siblingFolder } from '../family.js';
import { isInside } from '../paths.js';
import { legibleEvents } from './chain.js';
import type { Fault } from './findings.js';
import { verifyBlackBox, type Verification } from './index.js';

export interface FamilyVerification extends Verification {
  /** The job, and every job below it that has a black box, each after its parent. */
  jobs: string[];
}

export async function verifyFamily(folder: string, seen = new Set([basename(folder)])): Promise<FamilyVerification> {
  const whole = { ...(await verifyBlackBox(folder)), jobs: [basename(folder)] };
  const blame = (what: Fault['what'], child: string, message: string): void =>
    void whole.problems.push({ what, item: 'job', path: `../${child}`, message });
  for (const [child, heads] of childrenIn(folder)) {
    const its = siblingFolder(folder, child);
    if (!/^[\w-]+$/.test(child) || seen.has(child)) {
      blame('changed', child, `${JSON.stringify(child.slice(0, 60))} cannot be a child of this job.`);
    } else if (existsSync(its)) {
      const found = await verifyFamily(its, seen.add(child));
      const named = (text: string): string => (text.startsWith('In child ') ? text : `In child ${child}: ${text}`);
      for (const { path, message, ...fault } of found.problems)
        whole.problems.push({
          ...fault,
          path: path.startsWith('../') ? path : `../${child}/${path}`,
          message: named(message),
        });
      if (found.ok && !Object.entries(heads).every(([stream, head]) => hasLine(its, stream, head)))
        blame('changed', child, `The events of child ${child} are not those that its parent names.`);
      whole.notes.push(...found.notes.map(named));
      whole.jobs.push(...found.jobs);
      whole.events += found.events;
      whole.files += found.files;
    } else if (Object.keys(heads).length > 0) {
      blame('removed', child, `The black box of child ${child} was removed.`);
    }
  }
  return { ...whole, ok: whole.problems.length === 0 };
}

/** A child that never began has no heads. */
export function childrenIn(folder: string): Map<string, Record<string, string>> {
  const children = new Map<string, Record<string, string>>();
  for (const event of legibleEvents(folder)) {
    if (event.type === 'child.started') children.set(String(event.child), {});
    if (event.type === 'child.ended') children.set(String(event.child), { ...event.heads });
  }
  return children;
}

/** Late events may follow the one that the parent saw last. */
function hasLine(folder: string, stream: string, hash: string): boolean {
  for (const { bytes } of isInside(stream) ? readLines(streamFile(folder, stream)) : [])
    if (sha256(bytes) === hash) return true;
  return false;
}
