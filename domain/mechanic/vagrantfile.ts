import type { StepOutcome } from '../job.js';

/** One content of a Vagrantfile that no person has vouched for. */
export interface UnconfirmedVagrantfile {
  /** With links resolved. */
  path: string;
  sha256: string;
  /** The job whose model wrote it. Absent for one that is only missing from the settings. */
  job?: string;
}

export function questionAbout({ path, sha256, job }: UnconfirmedVagrantfile): string {
  const origin = job === undefined ? 'is not named in checkride.yaml' : `was written by a model, in job ${job}`;
  return `${path} ${origin}, and Vagrant would run it as code on this host. A person must read it (SHA-256 ${sha256.slice(0, 16)}) and confirm it with "checkride confirm FILE".`;
}

/** The Vagrantfile about which a step asks, if it does. */
export function vagrantfileIn(outcome: StepOutcome | undefined): UnconfirmedVagrantfile | undefined {
  return outcome?.status === 'needs_confirmation' ? (outcome.data?.vagrantfile as UnconfirmedVagrantfile) : undefined;
}
