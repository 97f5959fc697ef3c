// VirtualBox cannot start a VM while KVM holds the processor. This step takes KVM's modules out, and puts them back.
import { rmSync } from 'node:fs';
import { badInput, hostFault } from '../../../domain/errors.js';
import type { StepOutcome } from '../../../domain/job/outcome.js';
import { readJson, replaceFile } from '../../../host/primitives/files.js';
import { commandOutcome } from '../../commands/command-outcome.js';
import { askProgram, outputOf, requireProgram, runProgram } from '../../commands/host-program.js';
import { ok, type Performer, type StepContext } from '../../step-context.js';

/** In the order in which they can be removed. */
const MODULES = ['kvm_intel', 'kvm_amd', 'kvm'];

export const kvm: Performer<'kvm'> = async ({ command }, context) => {
  if (!context.job.spec.site.host_tools?.kvm)
    throw badInput('The settings of this job do not have "kvm: { allow_unload: true }".');
  const record = context.job.home.path('kvm-unloaded.json');
  return command === 'unload' ? unload(context, record) : reload(context, record);
};

async function unload(context: StepContext, record: string): Promise<StepOutcome> {
  let modules = context.intended('unload')?.facts.modules as string[] | undefined;
  if (!modules) {
    const users = await loadedModules(context);
    if (users.size === 0) return ok('KVM is not loaded.', { modules: [] });
    const busy = [...users].find(([name, count]) => name !== 'kvm' && count > 0);
    if (busy) throw hostFault(`${busy[0]} is in use, so it was left alone. Stop KVM's VMs first.`);
    ({ modules } = await context.intend('unload', { modules: [...users.keys()] }));
  }
  replaceFile(record, JSON.stringify(modules));
  const outcome = await modprobe(context, '--remove', modules);
  if (outcome.status !== 'ok') return outcome;
  // modprobe exits 0 for some modules that it leaves in place.
  const left = [...(await loadedModules(context)).keys()];
  if (left.length > 0) throw hostFault(`${left.join(' and ')} stayed loaded. Look at lsmod.`);
  return ok(`Unloaded ${modules.join(' and ')}.`, { modules });
}

async function reload(context: StepContext, record: string): Promise<StepOutcome> {
  const unloaded = context.intended('reload')?.facts.modules as string[] | undefined;
  const modules = unloaded ?? readJson<string[]>(record);
  if (!modules) return ok('Checkride has not unloaded KVM, so nothing was loaded.', { modules: [] });
  if (!unloaded) await context.intend('reload', { modules });
  const outcome = await modprobe(context, '--all', modules.toReversed());
  if (outcome.status !== 'ok') return outcome;
  rmSync(record, { force: true });
  return ok(`Loaded ${modules.join(' and ')} again.`, { modules });
}

/** How many users each of KVM's loaded modules has. */
async function loadedModules(context: StepContext): Promise<Map<string, number>> {
  const answer = await askProgram(context, { words: [requireProgram(context, 'lsmod')], cwd: '/', env: {} });
  const rows = outputOf(context, answer, 'list the kernel modules')
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
  return new Map(MODULES.flatMap((name) => rows.filter((row) => row[0] === name).map((row) => [name, Number(row[2])])));
}

async function modprobe(context: StepContext, flag: string, modules: string[]): Promise<StepOutcome> {
  // sudo finds modprobe in its own PATH, which has the folders that a user's lacks.
  const program =
    process.getuid?.() === 0
      ? [requireProgram(context, 'modprobe')]
      : [requireProgram(context, 'sudo'), '-n', 'modprobe'];
  const ended = await runProgram(context, { words: [...program, flag, ...modules], cwd: '/', env: {} });
  return commandOutcome(context, ended, {});
}
