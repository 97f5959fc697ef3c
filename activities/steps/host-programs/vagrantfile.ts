// The mechanic's one way to read or write on the host. What it writes is on the home's record before it is on disk.
import { chmodSync, lstatSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { badInput } from '../../../domain/errors.js';
import { VAGRANTFILE_LENGTH } from '../../../domain/steps/host-programs/schemas.js';
import { clip } from '../../../domain/text/format.js';
import { confine } from '../../../host/primitives/confined.js';
import { createFile, ifPresent, replaceFile, sha256 } from '../../../host/primitives/files.js';
import { sleep } from '../../../host/primitives/waiting.js';
import { Vagrantfiles } from '../../../host/stores/vagrantfiles.js';
import { ok, type Performer, type StepContext } from '../../step-context.js';
import { isInUse } from './vagrantfile-gate.js';

const LOOK_MS = 250;

export const vagrantfile: Performer<'vagrantfile'> = async ({ dir, content }, context) => {
  const [project] = context.request.step.folders ?? [];
  if (project === undefined) throw badInput('This job was given no project folder.');
  const folder = confine(dir, project);
  const path = join(folder, 'Vagrantfile');
  refuseVagrantsHome(context, folder);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile())
    throw badInput(`${path} is a link or a folder, so it is left alone. Use another "dir".`);
  const before = stats && readFileSync(path);
  if (content === undefined)
    return before
      ? ok(`Read ${path}.`, { result: clip(before.toString(), VAGRANTFILE_LENGTH) })
      : ok(`There is no ${path}.`);

  const { home, spec } = context.job;
  const vagrantfiles = new Vagrantfiles(home);
  const isPersons = before !== undefined && !vagrantfiles.isModels(before);
  if (isPersons && before.equals(Buffer.from(content))) return ok(`${path} holds that already.`);
  const kept = `${path}.before-${spec.id}-${context.op}`;
  if (isPersons && context.confirmedBy === undefined)
    return {
      status: 'needs_confirmation',
      summary: `The mechanic wants to replace ${path}, which it did not write. A copy would be kept beside it. Go ahead?`,
    };
  const written = await context.intend('write', { path, sha256: sha256(content) });
  context.waitingFor = `Vagrant to finish with ${path}`;
  // Nothing may be awaited between the last look and the write.
  while (isInUse(path)) await sleep(LOOK_MS, context.signal);
  if (isPersons) createFile(kept, before);
  vagrantfiles.recordWriting({ ...written, job: spec.id });
  mkdirSync(folder, { recursive: true });
  replaceFile(path, content);
  chmodSync(path, stats?.mode ?? 0o644);
  const copy = isPersons ? ` The earlier one is kept as ${kept}.` : '';
  return ok(`Wrote ${path}. Vagrant runs it once a person has confirmed it.${copy}`, written);
};

/** Vagrant runs the Vagrantfiles of its home and its boxes along with every project's own, so no gate would see them. */
function refuseVagrantsHome({ job }: StepContext, folder: string): void {
  const own = Object.values(job.spec.site.machines).map(({ vagrant }) => vagrant?.env?.VAGRANT_HOME);
  const homes = [job.secrets.callerEnvironment.VAGRANT_HOME, ...own].flatMap((home) => (home ? resolve(home) : []));
  if (homes.some((home) => join(folder, sep).startsWith(join(ifPresent(() => realpathSync(home)) ?? home, sep))))
    throw badInput(`${folder} is in Vagrant's own home. Use another "dir".`);
}
