// Names that an earlier run has left taken.
import { dirname, join } from 'node:path';
import type { VagrantSpec } from '../../domain/host-tools/specs.js';
import type { PreflightFinding } from '../../domain/preflight.js';
import { listIfPresent, readIfPresent } from '../../host/files.js';
import { readVmId } from '../../machines/drivers/vagrant/marks.js';
import { listVirtualBoxMachines } from '../../machines/drivers/virtualbox/index.js';
import type { JobRuntime } from '../job-runtime.js';
import type { Surveyed } from './survey.js';

/** A Vagrantfile is code, and is not run here. This finds `vb.name = "…"` where the name is plain text. */
const PLAIN_NAME = /^[^#\n]*\.name\s*=\s*(["'])([^"'#\n]+)\1/gm;

export async function nameFindings(job: JobRuntime, machines: Surveyed[]): Promise<PreflightFinding[]> {
  const findings: PreflightFinding[] = machines.filter(isCreatedAgain).map(({ spec }) => ({
    text: `${spec.name} already exists. Delete it, choose another name, or add "replace: true".`,
    isRepeated: true,
  }));
  const unborn = machines.flatMap(({ spec, exists, willBoot }) =>
    spec.vagrant?.provider === 'virtualbox' && willBoot && !exists ? [spec.vagrant] : [],
  );
  if (unborn.length === 0) return findings;
  const vms = await listVirtualBoxMachines(job.spec.site.environment);
  for (const { name, uuid } of vms) {
    const wanting = unborn.find((vagrant) => namesIn(vagrant).includes(name) && !idsOf(vagrant).includes(uuid));
    const text = `The Vagrantfile in ${wanting?.dir} names a VM "${name}", and VirtualBox has one that this folder did not make. Delete or rename it.`;
    if (wanting) findings.push({ text });
  }
  return findings;
}

function isCreatedAgain({ create, exists, steps }: Surveyed): boolean {
  if (!create || !exists || create.action.replace) return false;
  return !steps.slice(0, steps.indexOf(create)).some(({ action }) => action.kind === 'delete');
}

function namesIn({ dir }: VagrantSpec): (string | undefined)[] {
  const source = readIfPresent(join(dir, 'Vagrantfile'))?.toString() ?? '';
  return [...source.matchAll(PLAIN_NAME)].map(([, , name]) => name);
}

/** Of every machine of its Vagrantfile. */
function idsOf(vagrant: VagrantSpec): (string | undefined)[] {
  const machines = dirname(dirname(vagrant.data));
  return listIfPresent(machines).map((name) => readVmId({ ...vagrant, data: join(machines, name, vagrant.provider) }));
}
