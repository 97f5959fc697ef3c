// The `vagrant` step. Booting never provisions: Vagrant marks a VM as provisioned before the provisioners run, so a
// second plain `vagrant up` reports success over one that failed.
import { outputIncludes } from '../../../blackbox/output.js';
import { machineFault } from '../../../domain/errors.js';
import type { StepOutcome } from '../../../domain/job/outcome.js';
import type { ActionOf } from '../../../domain/steps/index.js';
import { notCreated } from '../../../machines/providers/vagrant/driver.js';
import { dropNotes, readNotes, writeNotes, type Provisioning } from '../../../machines/providers/vagrant/marks.js';
import { forgetHostKey } from '../../../machines/shells/ssh/host-key.js';
import { commandOutcome } from '../../commands/command-outcome.js';
import type { EndedCommand } from '../../commands/open-command.js';
import { bootOf } from '../../commands/run-command.js';
import { awaitShell } from '../../reaching.js';
import { ok, type Performer, type StepContext } from '../../step-context.js';
import { guardDestruction, recordCreation } from '../machines/guard.js';
import { learnLogin } from './vagrant-login.js';
import { Vagrant } from './vagrant-program.js';

type VagrantAction = ActionOf<'vagrant'>;

const PROVISIONING: Record<Provisioning, string> = {
  no: 'It has not been provisioned.',
  failed: 'Its last provisioning failed or was cut short.',
  yes: 'It has been provisioned.',
  outside: 'It was provisioned outside Checkride, with a result that Vagrant does not keep.',
};

const COMMANDS: Record<VagrantAction['command'], (vagrant: Vagrant, action: VagrantAction) => Promise<StepOutcome>> = {
  status,
  up: boot,
  reload: boot,
  provision,
  halt,
  destroy,
};

export const vagrant: Performer<'vagrant'> = (action, context) =>
  COMMANDS[action.command](new Vagrant(context), action);

/** A `start` step. Only Vagrant mounts the machine's folders and corrects its ports, so VirtualBox alone will not do. */
export async function startWithVagrant(context: StepContext): Promise<StepOutcome> {
  const program = new Vagrant(context);
  const { login, unfinished } = readNotes(program.folder, program.spec);
  if (context.intended('boot') || !login || unfinished || (await program.state()) !== 'running')
    return vagrant({ kind: 'vagrant', command: 'up' }, context);
  return ok('Already running, and the shell answers.', { state: 'running', boot_id: await awaitShell(context) });
}

async function status(vagrant: Vagrant): Promise<StepOutcome> {
  const state = await vagrant.status();
  const { provisioned } = readNotes(vagrant.folder, vagrant.spec);
  const more = state === 'not_created' ? '' : ` ${PROVISIONING[provisioned]}`;
  return ok(`Vagrant says "${state}".${more}`, { state, provisioned });
}

async function boot(vagrant: Vagrant, { command }: VagrantAction): Promise<StepOutcome> {
  const { context, spec, folder } = vagrant;
  const { verb, before } = await decide(context, 'boot', async () => {
    vagrant.requireConfirmed();
    const state = await vagrant.state();
    if (state === 'not_created' && command === 'reload') throw notCreated(context.machine.name);
    // `up` leaves a running VM alone, and would so succeed over one whose last `up` broke off half-way.
    return { before: state, verb: state === 'running' && readNotes(folder, spec).unfinished ? 'reload' : command };
  });
  const boots = verb === 'reload' || before !== 'running';
  if (boots && bootOf(context) === undefined) {
    if (before === 'not_created') recordCreation(context, context.machine.spec.key);
    const notes = before === 'not_created' ? { provisioned: 'no' as const } : readNotes(folder, spec);
    writeNotes(folder, { ...notes, unfinished: true });
    context.machine.disconnect();
    context.machine.advanceEpoch();
  }
  const flags = verb === 'up' ? [`--provider=${spec.provider}`, '--no-install-provider'] : [];
  const ended = await vagrant.run(verb, '--no-provision', ...flags);
  const notes = readNotes(folder, spec);
  if (notes.id === undefined) dropNotes(folder);
  else writeNotes(folder, { ...notes, unfinished: boots && !succeeded(ended) });
  context.forgetMachine();
  const outcome = commandOutcome(context, ended, {});
  if (outcome.status !== 'ok') return outcome;

  const { kind, host, port, user } = await learnLogin(vagrant);
  const boot_id = await awaitShell(context);
  const done = before === 'not_created' ? 'Created' : verb === 'reload' ? 'Reloaded' : boots ? 'Started' : 'Running';
  const { id, provisioned } = notes;
  const facts = { state: 'running', id, provisioned, address: `${kind}://${user}@${host}:${port}`, boot_id };
  return ok(`${done}, and the shell answers. ${PROVISIONING[provisioned]}`, { ...outcome.data, ...facts });
}

async function provision(vagrant: Vagrant, action: VagrantAction): Promise<StepOutcome> {
  const { context, spec, folder } = vagrant;
  const { prior } = await decide(context, 'provision', async () => {
    vagrant.requireConfirmed();
    await requireRunning(vagrant);
    return { prior: readNotes(folder, spec).provisioned };
  });
  if (action.once && (prior === 'yes' || prior === 'outside')) {
    // On a provisioned VM that runs, this does nothing but the provisioners marked `run: "always"`.
    const outcome = commandOutcome(context, await vagrant.run('up', '--no-install-provider'), {});
    const data = { ...outcome.data, provisioned: prior };
    return outcome.status === 'ok' ? ok(`Not provisioned again. ${PROVISIONING[prior]}`, data) : outcome;
  }
  const mark = (provisioned: Provisioning): void => writeNotes(folder, { ...readNotes(folder, spec), provisioned });
  if (bootOf(context) === undefined) mark('failed');
  const only = action.with?.map((name) => context.render(name)).join(',');
  const ended = await vagrant.run('provision', ...(only ? [`--provision-with=${only}`] : []));
  const outcome = commandOutcome(context, ended, {});
  if (outcome.status !== 'ok') return outcome;

  const ranAny = await outputIncludes(context.job.recorder.folder, ended.stdout, 'Running provisioner');
  if (!ranAny) await requireRunning(vagrant);
  // Some provisioners say nothing of the others.
  const provisioned = only ? prior : 'yes';
  mark(provisioned);
  const data = { ...outcome.data, provisioned };
  if (ranAny)
    return ok(only ? `Ran ${only}. ${prior === 'failed' ? PROVISIONING.failed : ''}`.trim() : 'Provisioned.', data);
  return only
    ? { status: 'failed', summary: `The Vagrantfile has no provisioner named ${only}, so none ran.`, data }
    : ok('The Vagrantfile has no provisioner to run.', data);
}

async function halt(vagrant: Vagrant, { force }: VagrantAction): Promise<StepOutcome> {
  const { context } = vagrant;
  const { before } = await decide(context, 'halt', async () => ({ before: await vagrant.state() }));
  if (before === 'not_created') return ok('It has not been created.', { state: before });
  const outcome = commandOutcome(context, await vagrant.run('halt', ...(force ? ['--force'] : [])), {});
  context.machine.disconnect();
  return outcome.status === 'ok' ? ok('Halted.', { ...outcome.data, state: 'off' }) : outcome;
}

async function destroy(vagrant: Vagrant): Promise<StepOutcome> {
  const { context, folder } = vagrant;
  const gone = { state: 'not_created' };
  if (!context.intended('destroy')) {
    if ((await vagrant.state()) === 'not_created') return ok('There is nothing to destroy.', gone);
    const gate = guardDestruction(context, `vagrant destroy deletes ${context.machine.name} and its disks for good`);
    if (gate) return gate;
    await context.intend('destroy', {});
  }
  context.machine.disconnect();
  const outcome = commandOutcome(context, await vagrant.run('destroy', '--force'), {});
  context.forgetMachine();
  if (outcome.status !== 'ok') return outcome;
  dropNotes(folder);
  forgetHostKey(folder);
  return ok('Destroyed.', { ...outcome.data, ...gone });
}

/** `vagrant provision` exits 0 on a VM that is off or does not exist. */
async function requireRunning(vagrant: Vagrant): Promise<void> {
  const { name } = vagrant.context.machine;
  const state = await vagrant.state();
  if (state === 'not_created') throw notCreated(name);
  if (state !== 'running')
    throw machineFault(`${name} is ${state}, so it was not provisioned. Put "vagrant: up" first.`);
}

/** Looks once. A later attempt, even one that is only to stop the step, goes straight on to the command. */
async function decide<Facts extends Record<string, unknown>>(
  context: StepContext,
  effect: string,
  look: () => Promise<Facts>,
): Promise<Facts> {
  return (context.intended(effect)?.facts as Facts | undefined) ?? context.intend(effect, await look());
}

function succeeded({ end }: EndedCommand): boolean {
  return end.state === 'exited' && end.code === 0;
}
