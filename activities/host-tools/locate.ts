// A machine that was brought up by hand, or by an earlier job, is asked for before a step logs in to it.
import { needOf } from '../../domain/action-traits.js';
import type { Action } from '../../domain/action.js';
import { readNotes } from '../../machines/drivers/vagrant/marks.js';
import type { StepContext } from '../step-context.js';
import { OpenTofu } from './opentofu-program.js';
import { learnLogin } from './vagrant-login.js';
import { Vagrant } from './vagrant-program.js';

export async function locateMachine(action: Action, context: StepContext): Promise<void> {
  const { job, request, op } = context;
  if (request.step.machine === undefined) return;
  const { vagrant, opentofu } = job.machineSpec(request.step.machine);
  if (vagrant && needOf(action) === 'shell') {
    const program = new Vagrant(context);
    if (!readNotes(program.folder, vagrant).login && (await program.state()) === 'running') await learnLogin(program);
  }
  // Once in each job, because a cloud gives an address that it has taken back to someone else.
  const located = `opentofu/${opentofu?.stack}/located`;
  if (opentofu && !job.recorder.find(located, 'note')) {
    await new OpenTofu(context, opentofu.stack).locate();
    job.recorder.append(located, { type: 'note', op, text: `Read the outputs of ${opentofu.stack}.` });
  }
}
