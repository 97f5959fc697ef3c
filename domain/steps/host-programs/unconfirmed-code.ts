import type { StepOutcome } from '../../job/outcome.js';

/** One content of a Vagrantfile that no person has vouched for. */
export interface UnconfirmedVagrantfile {
  /** With links resolved. */
  path: string;
  sha256: string;
  /** The job whose model wrote it. Absent for one that is only missing from the settings. */
  job?: string;
  /** It changed while that job's pilot was at work in a guest that may share its folder. */
  from_guest?: boolean;
}

export function questionAbout({ path, sha256, job, from_guest }: UnconfirmedVagrantfile): string {
  const written = from_guest
    ? `changed while the pilot of job ${job} had its guest`
    : `was written by a model, in job ${job}`;
  const origin = job === undefined ? 'is not named in checkride.yaml' : written;
  return `${path} ${origin}, and Vagrant would run it as code on this host. A person must read it (SHA-256 ${sha256.slice(0, 16)}) and confirm it with "checkride confirm FILE".`;
}

/** The code for the host about which a step asks, if it does. */
export function unconfirmedCodeIn(outcome: StepOutcome | undefined): UnconfirmedVagrantfile | undefined {
  return outcome?.status === 'needs_confirmation' ? (outcome.data?.vagrantfile as UnconfirmedVagrantfile) : undefined;
}
