import type { Command } from 'commander';
import { DEFAULT_CATCH_UP, OVERLAPS } from '../domain/schedule/schedule.js';
import { scheduleControl } from '../operations/schedules/control.js';
import { scheduleList } from '../operations/schedules/list.js';
import { scheduleSet } from '../operations/schedules/set.js';
import { Invocation } from './invocation.js';
import { addVariable } from './options.js';

interface AddOptions {
  tz?: string;
  catchUp?: string;
  machine?: string;
  var?: Record<string, string>;
}

const CONTROLS = {
  pause: 'Start no more runs until it is resumed.',
  resume: 'Let a paused schedule run again.',
  trigger: 'Start a run now.',
  remove: 'Remove a schedule and its history. Its jobs keep their evidence.',
};

export function addScheduleCommands(program: Command): void {
  const schedule = program.command('schedule').description("Run this project's plans at set times.");
  schedule
    .command('add <name> [plan]')
    .description('Add a schedule, or replace the one of that name.')
    .option('--cron <expression>', 'minute, hour, day, month and weekday, in quotes: "30 3 * * *"')
    .option('--tz <zone>', 'an IANA time zone; by default yours')
    .option('--every <duration>', 'in place of --cron: an interval, such as 6h')
    .option('--overlap <policy>', `if the last run is still going: ${OVERLAPS.join(', ')}; by default skip`)
    .option('--catch-up <duration>', `how late a run may still start after sleep; by default ${DEFAULT_CATCH_UP}`)
    .option('--machine <name>', "replace the plan's default machine")
    .option('--var <name=value>', 'set a variable; may be repeated', addVariable)
    .option('--prove', 'try the checks before the steps too')
    .option('--retries <count>', 'run the whole again this often, after faults of the infrastructure only')
    .option('--inspect', "in place of a plan: inspect the project's live jobs")
    .action((name: string, plan_path: string | undefined, options: AddOptions, command: Command) => {
      const { tz: timezone, catchUp: catch_up, machine: vm_name, var: vars, ...rest } = options;
      return new Invocation(command).run(scheduleSet, { ...rest, name, plan_path, timezone, catch_up, vm_name, vars });
    });
  schedule
    .command('list')
    .description('List the schedules, with their next run and pass rate.')
    .action((_: object, command: Command) => new Invocation(command).run(scheduleList));
  schedule
    .command('runs <name>')
    .description("Show a schedule's history and its next runs.")
    .option('--limit <count>', 'how many past runs; 20 by default')
    .option('--from <date>', 'list the due times from this date on')
    .action((name: string, options: object, command: Command) =>
      new Invocation(command).run(scheduleList, { name, ...options }),
    );
  for (const [action, description] of Object.entries(CONTROLS)) {
    schedule
      .command(`${action} <name>`)
      .description(description)
      .action((name: string, _: object, command: Command) =>
        new Invocation(command).run(scheduleControl, { name, action }),
      );
  }
}
