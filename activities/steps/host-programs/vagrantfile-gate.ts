// A Vagrantfile is Ruby that runs on the host, even for `vagrant status`. Only a person may let a model's one run.
import { realpathSync } from 'node:fs';
import type { StepOutcome } from '../../../domain/job/outcome.js';
import { questionAbout, type UnconfirmedVagrantfile } from '../../../domain/steps/host-programs/unconfirmed-code.js';
import { Vagrantfiles } from '../../../host/stores/vagrantfiles.js';
import type { StepContext } from '../../step-context.js';

class Unconfirmed extends Error {
  constructor(readonly vagrantfile: UnconfirmedVagrantfile) {
    super(questionAbout(vagrantfile));
  }
}

/** How many programs are running each Vagrantfile. Vagrant reads it again as it goes, so no model may write it then. */
const users = new Map<string, number>();

export const isInUse = (path: string): boolean => users.has(path);

/** The word must be in the home's record. Whoever resumed the job does not count: it may have been an agent. */
export function requireConfirmed({ job }: StepContext, file: string, isUnlisted = false): void {
  const waiting = new Vagrantfiles(job.home).unconfirmed(file, isUnlisted);
  if (waiting) throw new Unconfirmed(waiting);
}

export async function whileUsing<Value>(file: string, work: () => Promise<Value>): Promise<Value> {
  const path = realpathSync(file);
  users.set(path, (users.get(path) ?? 0) + 1);
  try {
    return await work();
  } finally {
    const left = (users.get(path) ?? 1) - 1;
    if (left === 0) users.delete(path);
    else users.set(path, left);
  }
}

/** Turns a refusal of `requireConfirmed` into the step's question. */
export function askIfUnconfirmed(error: unknown): StepOutcome {
  if (!(error instanceof Unconfirmed)) throw error;
  return { status: 'needs_confirmation', summary: error.message, data: { vagrantfile: error.vagrantfile } };
}
