import type { Command } from 'commander';
import { badInput } from '../domain/errors.js';
import { jobStart } from '../operations/jobs/start.js';
import { JobWatcher } from '../operations/jobs/watcher.js';
import { checkWritable, follow, FOLLOWING, JUNIT } from './follow-commands.js';
import { fieldsOf, Invocation } from './invocation.js';
import { budgetOption, collect, withPlanOptions } from './options.js';

/** The rest goes to the operation as it is. */
interface RunFields {
  plan_path?: string;
  goal?: string;
  check?: string[];
  file?: string[];
  detach?: boolean;
  junit?: string;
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
    .action((_plan: unknown, _options: object, command: Command) => run(new Invocation(command), fieldsOf(command)));
}

async function run(invocation: Invocation, { detach, junit, check, file, ...request }: RunFields): Promise<void> {
  if ((request.plan_path === undefined) === (request.goal === undefined))
    throw badInput('Give either a plan file or a goal: checkride run PLAN, or checkride run --goal TEXT');
  if (detach && junit)
    throw badInput('--junit needs the end of the job. Drop --detach, or use: checkride wait JOB --junit FILE');
  checkWritable(junit);
  const started = await jobStart.invoke({ ...request, checks: check, files: file }, invocation.call);
  if (detach) return invocation.print(started);
  if (!invocation.json) console.error(`Job ${started.value.job_id}. It goes on if this command is interrupted.`);
  await follow(invocation, new JobWatcher(invocation.call, started.value.job_id, FOLLOWING), {}, junit);
}
