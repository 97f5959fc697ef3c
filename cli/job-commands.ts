import { accessSync, constants, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import type { Cursor } from '../blackbox/events.js';
import { FamilyLog } from '../blackbox/family-log.js';
import { junitReport } from '../blackbox/junit.js';
import { readLog } from '../blackbox/transcript.js';
import { CheckrideError, messageOf } from '../domain/errors.js';
import { isAnswer } from '../domain/messages.js';
import { formatStatus } from '../domain/status.js';
import { sleep } from '../host/waiting.js';
import { jobList } from '../operations/jobs/list.js';
import { jobStart, planValidate } from '../operations/jobs/start.js';
import { shownTo, standingOf } from '../operations/jobs/status.js';
import { jobControl, jobSteer } from '../operations/jobs/steer.js';
import { JobWatcher } from '../operations/jobs/watcher.js';
import { Invocation } from './invocation.js';
import { collect } from './options.js';
import { noteLoss, printLine } from './output.js';
import { addPilotCommands, budgetOption } from './pilot-commands.js';
import { Progress } from './progress.js';
import { addStatusCommand } from './status-command.js';

interface PlanOptions {
  machine?: string;
  var?: Record<string, string>;
}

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
  question?: string;
  prove?: boolean;
  retries?: string;
  heal?: boolean;
}

export const FOLLOWING = { depth: 'log' } as const;
const JUNIT = ['--junit <file>', 'write the result as JUnit XML'] as const;
const CONTROLS = {
  pause: 'Hold a job after its present step.',
  resume: 'Let a paused job go on, or confirm a blocked one.',
  retry: 'Run again a step whose outcome is unknown.',
  cancel: "Kill a job's command and run its clean-up.",
  takeover: 'Hold a job so that you can act on its machine yourself.',
  'give-back': 'End a takeover, and let the job go on.',
};

export function addJobCommands(program: Command): void {
  const withPlan = (usage: string): Command =>
    program
      .command(usage)
      .option('--machine <name>', "replace the plan's default machine")
      .option('--var <name=value>', 'set a variable; may be repeated', addVariable);

  withPlan('validate <plan>')
    .description('Check a plan, and run nothing.')
    .action((plan: string, options: PlanOptions, command: Command) =>
      new Invocation(command).run(planValidate, planInput(plan, options)),
    );
  withPlan('run [plan]')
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
    .option('--detach', 'print the job id and return at once')
    .option('--key <key>', 'idempotency key: the same key gives the same job')
    .option(...JUNIT)
    .action((plan: string | undefined, options: RunOptions, command: Command) =>
      run(new Invocation(command), plan, options),
    );
  program
    .command('jobs')
    .description(jobList.description)
    .option('--status <status>', 'only jobs with this status', (status) => status.toUpperCase())
    .option('--limit <count>', 'how many; 20 by default')
    .option('--direct', 'also list direct vm_* calls')
    .option('--children', "also list missions' child jobs")
    .action((options: object, command: Command) => new Invocation(command).run(jobList, options));
  addStatusCommand(program);
  program
    .command('wait <job>')
    .description('Follow a job until it ends or is blocked.')
    .option(...JUNIT)
    .action((job: string, { junit }: RunOptions, command: Command) => wait(new Invocation(command), job, junit));
  program
    .command('logs <job>')
    .description("Print a job's steps and output.")
    .option('-f, --follow', 'keep printing until the job ends')
    .action((job: string, { follow }: { follow?: boolean }, command: Command) =>
      logs(new Invocation(command), job, follow),
    );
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
      .action((job_id: string, { budget, question }: RunOptions, command: Command) =>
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
  addPilotCommands(program);
}

export function addVariable(assignment: string, known: Record<string, string> = {}): Record<string, string> {
  const cut = assignment.indexOf('=');
  if (cut < 1) throw new InvalidArgumentError('Write it as NAME=VALUE.');
  return { ...known, [assignment.slice(0, cut)]: assignment.slice(cut + 1) };
}

function planInput(plan: string | undefined, options: PlanOptions): object {
  return { plan_path: plan, vm_name: options.machine, vars: options.var };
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

async function wait(invocation: Invocation, job: string, junit: string | undefined): Promise<void> {
  checkWritable(junit);
  const watcher = new JobWatcher(invocation.call, job, FOLLOWING);
  await watcher.refresh();
  if (!watcher.summary.ending) await invocation.call.session.engine.connect(Infinity);
  await follow(invocation, watcher, watcher.cursor, junit);
}

export async function follow(
  invocation: Invocation,
  watcher: JobWatcher,
  cursor: Cursor,
  junit: string | undefined,
): Promise<void> {
  const progress = invocation.json ? undefined : new Progress(watcher.folder, cursor);
  const leave = (): void => {
    progress?.clear();
    console.error(
      `The job goes on. Follow it with "checkride wait ${watcher.job}", or end it with "checkride cancel ${watcher.job}".`,
    );
    process.exit(130);
  };
  process.once('SIGINT', leave);
  const status = await watcher.settled(Infinity, (seen) => progress?.show(seen));
  if (progress) console.error();
  if (status.retried_as !== undefined) {
    process.off('SIGINT', leave);
    return follow(invocation, new JobWatcher(invocation.call, status.retried_as, FOLLOWING), {}, junit);
  }
  shownTo(invocation.call.session, status);
  // First, because a reader that has closed standard output ends this process.
  if (junit !== undefined) writeJunit(junit, junitReport(watcher.folder, status), watcher.job);
  invocation.print({ value: status, text: formatStatus(status), standing: standingOf(status) });
}

function writeJunit(file: string, xml: string, job: string): void {
  try {
    writeFileSync(file, xml);
  } catch (error) {
    noteLoss(file, error);
    console.error(`To write it again: checkride wait ${job} --junit FILE`);
  }
}

async function logs({ call, json }: Invocation, job: string, follows = false): Promise<void> {
  const watcher = new JobWatcher(call, job, FOLLOWING);
  const family = new FamilyLog(watcher.folder);
  for (const cursor: Cursor = {}; ; await sleep(200)) {
    const { phase } = await watcher.status();
    if (json) for (const entry of readLog(watcher.folder, cursor)) printLine(JSON.stringify(entry));
    else
      for (const { entry, text } of family.read())
        printLine(text.replace(/^/gm, `${new Date(entry.at).toTimeString().slice(0, 8)} `));
    if (!follows || phase === 'finished') return;
  }
}

// Found out before the job starts, and not four hours later.
function checkWritable(file: string | undefined): void {
  if (file === undefined) return;
  try {
    mkdirSync(dirname(resolve(file)), { recursive: true });
    const existing = statSync(file, { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw new Error('it is a folder');
    accessSync(existing ? file : dirname(resolve(file)), constants.W_OK);
  } catch (error) {
    throw new CheckrideError('input', `${file} cannot be written: ${messageOf(error)}. Give --junit another path.`);
  }
}
