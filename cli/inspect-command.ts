import type { Command } from 'commander';
import { jobInspect } from '../operations/inspector/inspect.js';
import { Invocation } from './invocation.js';

interface InspectOptions {
  size?: string;
  machine?: string;
}

export function addInspectCommand(program: Command): void {
  program
    .command('inspect <job> [question...]')
    .description('Find out what a job is doing or why it failed. A question needs an API key.')
    .option('--size <size>', 'quick, progress (the default), screenshot or transcript')
    .option('--machine <name>', 'whose screen, in a job with several')
    .action((job_id: string, words: string[], { size, machine }: InspectOptions, command: Command) =>
      new Invocation(command).run(jobInspect, {
        job_id,
        size,
        vm_name: machine,
        question: words.join(' ') || undefined,
      }),
    );
}
