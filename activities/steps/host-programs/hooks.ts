// See ../provider-hooks.ts.
import type { StepOutcome } from '../../../domain/job/outcome.js';
import type { Action } from '../../../domain/steps/index.js';
import { traitOf } from '../../../domain/steps/traits.js';
import { readNotes } from '../../../machines/providers/vagrant/marks.js';
import { StepContext } from '../../step-context.js';
import { OpenTofu } from './opentofu-program.js';
import { noticeVagrantfiles, watchVagrantfiles } from './shared-vagrantfiles.js';
import { startWithVagrant } from './vagrant.js';
import { learnLogin } from './vagrant-login.js';
import { Vagrant } from './vagrant-program.js';
import { askIfUnconfirmed } from './vagrantfile-gate.js';

export const VAGRANT_HOOKS = {
  locate: async (action: Action, context: StepContext): Promise<void> => {
    if (traitOf(action, 'needs') !== 'shell') return;
    const program = new Vagrant(context);
    if (!readNotes(program.folder, program.spec).login && (await program.state()) === 'running')
      await learnLogin(program);
  },
  start: startWithVagrant,
  // Any step may have to run Vagrant, if only to learn its machine's login.
  aroundStep: async (context: StepContext, perform: () => Promise<StepOutcome>): Promise<StepOutcome> => {
    await watchVagrantfiles(context);
    noticeVagrantfiles(context.job);
    return perform()
      .catch(askIfUnconfirmed)
      .finally(() => noticeVagrantfiles(context.job));
  },
  atEnd: noticeVagrantfiles,
};

export const OPENTOFU_HOOKS = {
  // Once in each job, because a cloud gives an address that it has taken back to someone else.
  locate: async (_: Action, context: StepContext): Promise<void> => {
    const { job, request, op } = context;
    const stack = job.machineSpec(request.step.machine).opentofu?.stack ?? '';
    const located = `opentofu/${stack}/located`;
    if (job.recorder.find(located, 'note')) return;
    await new OpenTofu(context, stack).locate();
    job.recorder.append(located, { type: 'note', op, text: `Read the outputs of ${stack}.` });
  },
};
