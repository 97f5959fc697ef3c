import type { Command } from 'commander';
import { CheckrideError } from '../domain/errors.js';
import { jobStart } from '../operations/jobs/start.js';
import { JobWatcher } from '../operations/jobs/watcher.js';
import { checkWritable, follow, FOLLOWING, JUNIT } from './follow-commands.js';
import { Invocation } from './invocation.js';
import { budgetOption, collect, planInput, withPlanOptions, type PlanOptions } from './options.js';

interface RunOptions extends PlanOptions {
  detach?: boolean;
  key?: string;
  junit?: string;
  goal?: string;
  check?: string[];
  file?: string[];
  follows?: string;
  role?: string;
  folder?: string;
  defines?: string[];
  creates?: string[];
  budget?: object;
  prove?: boolean;
  retries?: string;
  heal?: boolean;
}

export function addRunCommand(program: Command): void {
  withPlanOptions(program.command('run [plan]'))
    .description('Start a job from a plan or a goal, and follow it to its end.')
    .option('--goal <text>', 'in place of a plan: what the AI pilot is to do')
    .option('--check <command>', 'with a goal: a command that must exit 0 at the end; may be repeated', collect)
    .option('--file <path>', 'with a goal: a file that the pilot may upload; may be repeated', collect)
    .option('--follows <job>', 'with a goal: a finished job whose context the pilot is given')
    .option('--role <role>', 'pilot (the default) works inside machines; mechanic builds them')
    .option('--folder <path>', "with a mechanic's goal: the folder in which it may write a Vagrantfile")
    .option('--defines <name>', 'a machine that this Vagrantfile is to define; may be repeated', collect)
    .option('--creates <name>', 'a new VM that the mechanic may make without Vagrant; may be repeated', collect)
    .addOption(budgetOption())
    .option('--prove', 'try the checks before the steps too, and flag those that already pass')
    .option('--retries <count>', 'run the whole again this often, after faults of the infrastructure only')
    .option('--heal', 'have the model repair a step whose screen has changed')
    .option('--no-heal', 'do not, whatever the plan says')
    .option('--detach', 'print the first status, with the job id, and return at once')
    .option('--key <key>', 'idempotency key: the same key gives the same job')
    .option(...JUNIT)
    .action((plan: string | undefined, options: RunOptions, command: Command) =>
      run(new Invocation(command), plan, options),
    );
}

async function run(invocation: Invocation, plan: string | undefined, options: RunOptions): Promise<void> {
  const { key, goal, check: checks, file: files, follows, budget, role, folder, defines, creates } = options;
  const { prove, retries, heal } = options;
  if ((plan === undefined) === (goal === undefined))
    throw new CheckrideError(
      'input',
      'Give either a plan file or a goal: checkride run PLAN, or checkride run --goal TEXT',
    );
  if (options.detach && options.junit)
    throw new CheckrideError(
      'input',
      '--junit needs the end of the job. Drop --detach, or use: checkride wait JOB --junit FILE',
    );
  checkWritable(options.junit);
  const started = await jobStart.invoke(
    {
      ...planInput(plan, options),
      key,
      goal,
      checks,
      files,
      follows,
      budget,
      role,
      folder,
      defines,
      creates,
      prove,
      retries,
      heal,
    },
    invocation.call,
  );
  if (options.detach) return invocation.print(started);
  if (!invocation.json) console.error(`Job ${started.value.job_id}. It goes on if this command is interrupted.`);
  await follow(invocation, new JobWatcher(invocation.call, started.value.job_id, FOLLOWING), {}, options.junit);
}
