import type { Command } from 'commander';
import { isAnswer } from '../domain/job/messages.js';
import { jobControl, jobSteer } from '../operations/jobs/steer.js';
import { Invocation } from './invocation.js';
import { budgetOption } from './options.js';

const CONTROLS = {
  pause: 'Hold a job after its present step.',
  resume: 'Let a paused job go on, or confirm a blocked one.',
  retry: 'Run again a step whose outcome is unknown.',
  cancel: "Kill a job's command and run its clean-up.",
  takeover: 'Hold a job so that you can act on its machine yourself.',
  'give-back': 'End a takeover, and let the job go on.',
};

export function addSteerCommands(program: Command): void {
  program
    .command('steer <job> <text...>')
    .description('Send a message to a running job.')
    .action((job_id: string, words: string[], _: object, command: Command) =>
      new Invocation(command).run(jobSteer, { job_id, message: words.join(' ') }),
    );
  for (const [action, description] of Object.entries(CONTROLS)) {
    const control = program
      .command(`${action} <job>`)
      .description(description)
      .action((job_id: string, { budget, question }: { budget?: object; question?: string }, command: Command) =>
        new Invocation(command).run(jobControl, {
          job_id,
          action: action.replace('-', '_'),
          budget,
          question_id: question,
        }),
      );
    if (isAnswer(action)) control.option('--question <id>', 'the question that this answers, as the status names it');
    if (action === 'resume') control.addOption(budgetOption());
  }
}
